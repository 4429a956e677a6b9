//! A recorded timeline of outages.

/// When a service was down. The record repeats, so that a trial may run past its end.
#[derive(Debug, Clone, PartialEq)]
pub struct History {
    /// Seconds from the start of the record at which outages start and end, in turn.
    edges: Vec<f64>,
    span: f64,
}

impl History {
    /// From outages as (start, end) in `0..=span`, in order and not overlapping; `span` is above 0.
    pub fn new(outages: impl IntoIterator<Item = (f64, f64)>, span: f64) -> Self {
        let lasting = outages.into_iter().filter(|(start, end)| end > start);
        Self { edges: lasting.flat_map(|(start, end)| [start, end]).collect(), span }
    }

    pub fn span(&self) -> f64 {
        self.span
    }

    /// The share of the time that the service was down.
    pub fn outage_share(&self) -> f64 {
        self.edges.chunks(2).map(|outage| outage[1] - outage[0]).sum::<f64>() / self.span
    }

    /// Whether the service is down at `time`, and for how long that stays so at least.
    pub fn state_at(&self, time: f64) -> (bool, f64) {
        let time = if time < self.span { time } else { time % self.span };
        let passed = self.edges.partition_point(|&edge| edge <= time);
        (passed % 2 == 1, self.edges.get(passed).unwrap_or(&self.span) - time)
    }
}
