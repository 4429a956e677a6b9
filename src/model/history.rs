//! A recorded timeline of outages.

/// When a service was down. The record repeats, so that a trial may run past its end. Its times are
/// plain seconds, as in the kernels that search it.
#[derive(Debug, Clone, PartialEq)]
pub struct History {
    /// Seconds from the start of the record at which outages start and end, in turn.
    edges: Vec<f64>,
    span: f64,
    /// For each of many equal slices of the span, the edges in earlier slices. It narrows a search
    /// to a few edges.
    guide: Vec<u32>,
    slices_per_second: f64,
}

impl History {
    /// From outages as (start, end) in `0..=span`, in order and not overlapping; `span` is above 0.
    pub fn new(outages: impl IntoIterator<Item = (f64, f64)>, span: f64) -> Self {
        let lasting = outages.into_iter().filter(|(start, end)| end > start);
        let edges: Vec<f64> = lasting.flat_map(|(start, end)| [start, end]).collect();

        let slices = (edges.len() * 64).clamp(64, 1 << 20);
        let mut history = Self {
            guide: vec![0; slices + 2],
            slices_per_second: slices as f64 / span,
            edges,
            span,
        };

        for slice in 0..history.guide.len() {
            history.guide[slice] = history
                .edges
                .partition_point(|&edge| history.slice_of(edge) < slice)
                as u32;
        }
        history
    }

    pub fn span(&self) -> f64 {
        self.span
    }

    /// The times at which outages start and end, in turn.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    /// The share of the time that the service was down.
    pub fn outage_share(&self) -> f64 {
        self.edges
            .chunks(2)
            .map(|outage| outage[1] - outage[0])
            .sum::<f64>()
            / self.span
    }

    /// Whether the service is down at `time`, and for how long that stays so at least.
    #[inline(always)]
    pub fn state_at(&self, time: f64) -> (bool, f64) {
        let time = if time < self.span {
            time
        } else {
            time % self.span
        };
        let slice = self.slice_of(time);
        let first = self.guide[slice] as usize;
        let end = self.guide[slice + 1] as usize;

        let passed = first + self.edges[first..end].partition_point(|&edge| edge <= time);
        (
            passed % 2 == 1,
            self.edges.get(passed).unwrap_or(&self.span) - time,
        )
    }

    #[inline]
    fn slice_of(&self, time: f64) -> usize {
        ((time * self.slices_per_second) as u32 as usize).min(self.guide.len() - 2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_record_repeats() {
        let history = History::new([(0.0, 1.0), (5.0, 5.0), (7.0, 7.25), (9.0, 10.0)], 10.0);
        let states =
            [0.0, 1.0, 5.0, 7.0, 7.25, 9.5, 10.0, 27.125].map(|time| history.state_at(time));
        let want = [
            (true, 1.0),
            (false, 6.0),
            (false, 2.0),
            (true, 0.25),
            (false, 1.75),
            (true, 0.5),
            (true, 1.0),
            (true, 0.125),
        ];
        assert_eq!(states, want);
        assert_eq!(history.outage_share(), 0.225);
    }
}
