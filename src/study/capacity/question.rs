//! Which of its three questions `capacity` is asked.

use crate::model::units::Share;
use crate::scenario::grid::Grid;
use crate::scenario::keys::fleet::WORKERS;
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
    pub fn of(grid: &Grid) -> Self {
        let has_workers = grid.values(&WORKERS).any(|workers| workers.is_some());
        match grid.first().get(&TARGET) {
            None => Self::Measure,
            Some(target) if has_workers => Self::Check(target),
            Some(target) => Self::Plan(target),
        }
    }
}
