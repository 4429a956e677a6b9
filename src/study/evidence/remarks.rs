//! What a log cannot show, and how it may mislead.

use super::Evidence;
use crate::findings::Findings;
use crate::logs::fit::Flaw;
use crate::model::service::Service;
use crate::model::units::Share;
use crate::text;

/// For a chart's line of failures.
pub const AT_WORST: &str = "the most that the log leaves open";

/// A chance given a log is an estimate, and never a certainty.
pub fn chance_in_words(chance: Share) -> String {
    match chance.0 {
        0.99.. => format!("{:.1}%", (chance.0 * 1000.0).floor() / 10.0),
        ..0.01 => "under 1%".into(),
        // Rounded down, so that a miss never reads as the confidence asked for.
        _ => format!("{}%", (chance.0 * 100.0).floor()),
    }
}

/// Why the log cannot show that retries help, and what would.
pub fn flaw_in_words(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::FollowsLoad => {
            "The log's failures follow the load, as at a rate limit. Retries add load, and this \
             model has none, so it cannot vouch for any policy."
        }
        Flaw::BurstyTraffic => {
            "The log's traffic meets its rate limit in bursts, and this model's is steady, so it \
             cannot vouch for any policy. Try one burst with `retrylab batch`."
        }
        Flaw::LastCallsOnly => {
            "The log holds only each request's last call, so it cannot show how long failures \
             last. Log every call, and fit again."
        }
        Flaw::RetriesFail => {
            "The log's own retries fail far more often than its other calls, so some requests may \
             fail on every attempt. Find those, and leave them out with --exclude."
        }
        Flaw::NoTimes => {
            "The log's failures come together, and without times it cannot show for how long. Log \
             a timestamp with each call, and fit again."
        }
    }
}

impl Evidence {
    /// `fitted` is the service of the row that matters most.
    pub fn explain(&self, findings: &mut Findings, fitted: &Service) {
        findings.remarks.extend(self.remarks(fitted));
        findings.assumptions.push(self.assumption());
        findings.summarise("logged_span_s", self.span);
        findings.summarise("halves_differ", self.halves != [None; 2]);
    }

    fn remarks(&self, fitted: &Service) -> Vec<String> {
        let halves = self.halves.into_iter().zip(["failures", "latency"]);
        let halves = halves.filter_map(|(half, aspect)| {
            Some(format!(
                "The log's two halves differ in their {aspect} beyond chance, so this goes by the \
                 worse, the {}. The service may change again.",
                half?
            ))
        });

        let mut remarks: Vec<_> = halves.collect();
        remarks.extend(self.slow_spells.as_ref().map(|spells| {
            format!(
                "The log also has slow spells, for {} of the time, in which a call typically \
                 takes {}. The range and the chance allow for them; the other figures do not.",
                spells.when.share, spells.latency.median,
            )
        }));
        if self.has_some_total_outages {
            let words = "Some of the log's outages may let no call through. The range and the \
                         chance allow for that.";
            remarks.push(words.into());
        }
        remarks.push(self.blind_spots(fitted));
        remarks
    }

    fn blind_spots(&self, fitted: &Service) -> String {
        let mut unseen = vec![match self.span {
            Some(span) => format!("outages rarer than one every {span}"),
            None => "outages".into(),
        }];
        let hidden = self
            .hidden_outage_length
            .filter(|_| fitted.outages.is_none());
        let hidden = hidden.filter(|length| length.0 >= 0.1);
        unseen.extend(hidden.map(|length| format!("outages shorter than about {length}")));
        unseen.push("changes to come".into());

        let mut words = format!("The log cannot show {}.", text::list(unseen, "or"));
        if self.has_few_failures(fitted) {
            words += " It has too few failures to show that a retry gets past them.";
        }
        if fitted.latency.median.0 == 0.0 {
            words += " It has no latencies, so calls take no time here.";
        }
        words
    }

    /// `7h48m of log`.
    pub fn in_words(&self) -> String {
        self.span
            .map_or("the log".into(), |span| format!("{span} of log"))
    }

    fn assumption(&self) -> String {
        format!(
            "The service is fitted to a log. Given that, success is above \"may be from\", and below \
             \"up to\", each with a chance of {}. The other figures are for the service as fitted.",
            self.confidence
        )
    }
}
