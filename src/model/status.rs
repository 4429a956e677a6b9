//! What a failed call answers, and sets of such answers.

use super::units::Share;
use crate::error::{Result, bail};
use crate::text;
use std::fmt;
use std::ops::RangeInclusive;

/// The HTTP statuses that exist.
pub const VALID: RangeInclusive<u16> = 100..=599;

/// How a failed call ends, if it ends by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// With this HTTP status.
    Http(u16),
    /// With no answer, and so with no `Retry-After`.
    ConnectionError,
}

impl Status {
    /// What `permanent_rate` stands for.
    pub(crate) const BAD_REQUEST: Self = Self::Http(400);
    pub(crate) const TOO_MANY_REQUESTS: Self = Self::Http(429);
    pub(crate) const UNAVAILABLE: Self = Self::Http(503);
    pub(crate) const GATEWAY_TIMEOUT: Self = Self::Http(504);

    /// Whether it finds fault with the request itself, which no pause cures.
    #[inline]
    pub(crate) fn is_refusal(self) -> bool {
        match self {
            // A timeout, a conflict and a rate limit pass.
            Self::Http(408 | 409 | 429) | Self::ConnectionError => false,
            Self::Http(code) => (400..500).contains(&code),
        }
    }
}

impl From<u16> for Status {
    fn from(code: u16) -> Self {
        Self::Http(code)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Http(code) => code.fmt(f),
            Self::ConnectionError => f.write_str("connection-error"),
        }
    }
}

/// A set of HTTP statuses, as one bit for each: the event engine asks it about every failure.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statuses([u64; 10]);

impl Statuses {
    pub const NONE: Self = Self([0; 10]);

    pub fn checked(codes: impl IntoIterator<Item = u16>) -> Result<Self> {
        codes.into_iter().try_fold(Self::NONE, |set, code| {
            if !VALID.contains(&code) {
                bail!("{code} is not a status; those run from 100 to 599");
            }
            Ok(set.with(code..=code))
        })
    }

    /// The set with some more codes, which are [`VALID`].
    pub const fn with(mut self, codes: RangeInclusive<u16>) -> Self {
        let mut code = *codes.start() as usize;
        let last = *codes.end() as usize;
        // A word at a time, as every row of a grid makes its set anew.
        while code <= last {
            let up_to_last = if code / 64 == last / 64 {
                u64::MAX >> (63 - last % 64)
            } else {
                u64::MAX
            };
            self.0[code / 64] |= (u64::MAX << (code % 64)) & up_to_last;
            code = (code / 64 + 1) * 64;
        }
        self
    }

    #[inline(always)]
    pub fn contains(&self, code: u16) -> bool {
        let word = self.0.get(usize::from(code / 64));
        word.is_some_and(|word| word >> (code % 64) & 1 == 1)
    }

    /// Every member, in order.
    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        VALID.filter(|&code| self.contains(code))
    }
}

/// The statuses that a service's failures have, each with its share of them.
#[derive(Debug, Clone, PartialEq)]
pub struct StatusMix(Vec<(Status, Share)>);

impl StatusMix {
    /// Shares that were rounded to whole percentages, as three of 33%, may miss 100% by this much.
    const ROUNDING: f64 = 0.0101;

    pub fn new(shares: impl IntoIterator<Item = (Status, Share)>) -> Result<Self> {
        let mut mix = Vec::<(Status, Share)>::new();
        for (status, share) in shares {
            if matches!(status, Status::Http(code) if !(300..=*VALID.end()).contains(&code)) {
                bail!("{status} is not a failure; write a status from 300 to 599");
            }
            if mix.iter().any(|&(known, _)| known == status) {
                bail!("{status} is given twice; keep one");
            }
            mix.push((status, super::ranges::share(share)?));
        }

        let total: f64 = mix.iter().map(|(_, share)| share.0).sum();
        if (total - 1.0).abs() > Self::ROUNDING {
            let percent = text::number(total * 100.0);
            bail!("the shares sum to {percent}%; they are shares of the failures, so make it 100%");
        }

        mix.retain(|(_, share)| share.is_some());
        for (_, share) in &mut mix {
            share.0 /= total;
        }
        Ok(Self(mix))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Status, Share)> + Clone + '_ {
        self.0.iter().copied()
    }

    /// The status of every failure, if there is just one.
    #[inline(always)]
    pub fn sole(&self) -> Option<Status> {
        match self.0[..] {
            [(status, _)] => Some(status),
            _ => None,
        }
    }

    /// The status for a uniform draw between 0 and 1.
    pub fn at(&self, mut uniform: f64) -> Status {
        let (last, others) = self.0.split_last().expect("shares sum to 1");
        let drawn = others.iter().find(|(_, share)| {
            uniform -= share.0;
            uniform < 0.0
        });
        drawn.unwrap_or(last).0
    }
}

impl Default for StatusMix {
    fn default() -> Self {
        Self(vec![(Status::UNAVAILABLE, Share::ALL)])
    }
}
