//! Which of its three questions `capacity` is asked.

use crate::model::units::Share;
use crate::scenario::grid::Grid;
use crate::scenario::keys::goal::TARGET;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CapacityQuestion {
    /// What becomes of this fleet?
    Measure,
    /// Do the workers that were given meet this target?
    Check(Share),
    /// What are the fewest workers that meet this target?
    Plan(Share),
}

impl CapacityQuestion {
    pub fn target(self) -> Option<Share> {
        match self {
            Self::Measure => None,
            Self::Check(target) | Self::Plan(target) => Some(target),
        }
    }

    pub fn of(grid: &Grid) -> Self {
        match grid.first().get(&TARGET) {
            None => Self::Measure,
            Some(target) if !grid.leaves_workers_open() => Self::Check(target),
            Some(target) => Self::Plan(target),
        }
    }
}
