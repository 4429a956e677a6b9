//! The chances that a service is up or down, given a trial's calls so far.
//!
//! A plain trial draws one timeline of outages, and so seldom meets a rare one. This keeps every
//! possibility, each with its chance, and the calls move weight between them.

use crate::model::service::{LogNormal, Outages, RandomOutages, Service};
use crate::model::units::{Seconds, Share};
use crate::sim::connection::Health;
use crate::sim::maths;
use crate::sim::outage::{length_biased, remembers};
use crate::sim::rng::{Rng, Uniform};
use libm::{expm1, log1p};

/// The outages that are told apart. Further ones are merged with them, by chance.
const MOST_OUTAGES: usize = 3;
/// An outage with this share of the chance of another is not worth telling apart from it.
const SLIGHT: f64 = 0.03;

#[derive(Debug, Clone, Copy)]
pub struct Belief {
    /// The moment that it is about.
    time: Seconds,
    up: f64,
    /// The first is the one that has been followed longest. With `up` their chances sum to 1.
    outages: [Possibility; MOST_OUTAGES],
    /// Where in a recorded history the trial started.
    origin: Seconds,
    /// About how fast the outages that may be under way are ending, as a share of them a second.
    pub ending_rate: f64,
}

/// An outage that may be under way.
#[derive(Debug, Clone, Copy, Default)]
struct Possibility {
    chance: f64,
    course: Course,
    /// The course's survival at the belief's time.
    survival: f64,
}

/// What is known of when an outage ends.
#[derive(Debug, Clone, Copy, Default)]
enum Course {
    #[default]
    Memoryless,
    /// It was under way at this moment, which was any moment.
    Met(Seconds),
    Began(Seconds),
    Ends(Seconds),
}

impl Belief {
    /// At the start of a trial.
    pub fn new(service: &Service, origin: Seconds) -> Self {
        let mut belief = Self {
            time: Seconds::ZERO,
            up: 1.0,
            outages: Default::default(),
            origin,
            ending_rate: 0.0,
        };
        match &service.outages {
            None => {}
            Some(Outages::Random(random)) => belief.settle(random),
            Some(Outages::Recorded(_)) => belief.read_record(service),
        }
        belief
    }

    /// Up, and down.
    pub fn chances(&self) -> [f64; 2] {
        [self.up, self.outages.iter().map(|one| one.chance).sum()]
    }

    /// Takes in an event that has these chances with the service up and down, and gives its chance.
    pub fn observe(&mut self, [if_up, if_down]: [f64; 2]) -> f64 {
        let [up, down] = self.chances();
        let chance = up * if_up + down * if_down;
        if chance > 0.0 {
            self.up *= if_up / chance;
            for outage in &mut self.outages {
                outage.chance = outage.chance * if_down / chance;
            }
        }
        chance
    }

    pub fn advance(&mut self, now: Seconds, service: &Service, rng: &mut Rng) {
        let gap = now - self.time;
        if gap <= Seconds::ZERO || gap.0.is_nan() {
            return;
        }

        let before = *self;
        self.time = now;
        match &service.outages {
            None => {}
            Some(Outages::Recorded(_)) => self.read_record(service),
            Some(Outages::Random(random)) => match random.long_tail {
                None => {
                    let forgotten = -expm1(-random.forgetting_rate() * gap.0);
                    let kept = self.outages[0].chance * (1.0 - forgotten);
                    self.set_down(kept + forgotten * random.share.0, Course::Memoryless);
                }
                Some(lengths) if !remembers(random, lengths, gap, now) => self.settle(random),
                Some(lengths) => self.renew(&before, random, lengths, rng),
            },
        }
    }

    fn set_down(&mut self, chance: f64, course: Course) {
        self.up = 1.0 - chance;
        self.outages = Default::default();
        self.outages[0] = Possibility {
            chance,
            course,
            survival: 1.0,
        };
    }

    /// Forgets the past.
    fn settle(&mut self, random: &RandomOutages) {
        let course = match random.long_tail {
            Some(_) => Course::Met(self.time),
            None => Course::Memoryless,
        };
        self.set_down(random.share.0, course);
        self.ending_rate = 1.0 / random.mean_length.0;
    }

    fn read_record(&mut self, service: &Service) {
        if let Some(Outages::Recorded(history)) = &service.outages {
            let (is_down, left) = history.state_at((self.origin + self.time).0);
            self.set_down(is_down.into(), Course::Ends(self.time + Seconds(left)));
            self.ending_rate = f64::from(is_down) / left;
        }
    }

    /// Moves long-tailed outages on from `before` to the belief's time.
    fn renew(&mut self, before: &Self, random: &RandomOutages, lengths: LogNormal, rng: &mut Rng) {
        for outage in self.outages.iter_mut().filter(|one| one.chance > 0.0) {
            *outage = outage.under(self.time, lengths);
        }

        let [was_down, still_down] = [before, &*self].map(|belief| belief.chances()[1]);
        if still_down > 1e-100 {
            self.ending_rate = maths::ln(was_down / still_down) / (self.time - before.time).0;
        }
        self.up = (1.0 - still_down).max(0.0);
        self.start_outages(before, random, lengths, rng);

        // Each one costs time at every call, so a slight one is merged with the first.
        let [first, others @ ..] = &mut self.outages;
        for other in others.iter_mut().filter(|other| other.chance > 0.0) {
            if other.chance < SLIGHT * first.chance {
                first.merge(std::mem::take(other), rng);
            }
        }
        self.up = (1.0 - self.chances()[1]).max(0.0);
    }

    /// Adds the outages that began since the belief was as `before`.
    ///
    /// They begin at the events of a Poisson process that find the service up. Those are too few to
    /// be drawn often, so one more is put in at a time of our choosing, and weighted by how many
    /// there would be: Mecke's formula. The drawn ones then only tell whether it finds it up.
    fn start_outages(
        &mut self,
        before: &Self,
        random: &RandomOutages,
        lengths: LogNormal,
        rng: &mut Rng,
    ) {
        let now = self.time;
        let mean = random.mean_length;
        let up_at = |time: Seconds, drawn: &[Possibility]| {
            let all = before.outages.iter().chain(drawn);
            let down = all.filter(|one| one.chance > 0.0);
            (1.0 - down.map(|one| one.under(time, lengths).chance).sum::<f64>()).max(0.0)
        };

        // Its age has the density 1 / (age + mean), so that it reaches every scale. Where outages
        // are so common that its weight could pass 1, the drawn ones do by themselves.
        let spread = log1p((now - before.time) / mean);
        let most_weight = 2.0 * spread * (mean / random.mean_gap());
        let is_put_in = most_weight <= 1.0;

        // Beside an outage that is far more likely, it is put in only now and then.
        let slight = SLIGHT * (1.0 - self.up);
        let often = (most_weight * self.up / slight).max(most_weight).min(1.0);
        if is_put_in && rng.uniform() >= often {
            return;
        }

        let age = mean.times(f64::from(is_put_in) * expm1(spread * rng.uniform()));
        let mut drawn = Vec::new();
        let mut event = before.time + rng.exponential(random.mean_gap());
        while event < now - age {
            drawn.retain(|one: &Possibility| one.under(event, lengths).chance > 0.0);
            drawn.push(Possibility {
                chance: up_at(event, &drawn),
                course: Course::Ends(event + rng.log_normal(lengths)),
                survival: 1.0,
            });
            event += rng.exponential(random.mean_gap());
        }

        if is_put_in {
            let events = spread * ((age + mean) / random.mean_gap()) / often;
            let survival = lengths.above(age).0;
            let new = Possibility {
                chance: up_at(now - age, &drawn) * events * survival,
                course: Course::Began(now - age),
                survival,
            };
            self.admit(new, rng);
        } else {
            for outage in drawn {
                self.admit(outage.under(now, lengths), rng);
            }
        }
    }

    /// Takes an empty place, or else competes for the lightest.
    fn admit(&mut self, new: Possibility, rng: &mut Rng) {
        let contested = usize::from(self.outages[0].chance > 0.0);
        let places = self.outages[contested..].iter_mut();
        let lightest = places.min_by(|a, b| a.chance.total_cmp(&b.chance));
        lightest
            .expect("there is more than one place")
            .merge(new, rng);
    }
}

impl Health for Belief {
    fn fails(
        &mut self,
        service: &Service,
        now: Seconds,
        rate: impl Fn(bool) -> Share,
        rng: &mut Rng,
    ) -> bool {
        self.advance(now, service, rng);
        let rates = [rate(false).0, rate(true).0];
        let [up, down] = self.chances();

        let fails = rng.uniform() < up * rates[0] + down * rates[1];
        self.observe(rates.map(|rate| if fails { rate } else { 1.0 - rate }));
        fails
    }

    /// A service with slow calls gets no weighted trials.
    fn is_slow(&self, _: &Service, _: Seconds) -> bool {
        false
    }
}

impl Possibility {
    /// Keeps one of the two, by their chances, to stand for both.
    fn merge(&mut self, other: Self, rng: &mut Rng) {
        let chance = self.chance + other.chance;
        if rng.uniform() * chance < other.chance {
            *self = other;
        }
        self.chance = chance;
    }

    /// What is left of it at a later time, for any kind of outages but exponential ones.
    fn under(self, time: Seconds, lengths: LogNormal) -> Self {
        let survival = match self.course {
            Course::Memoryless => self.survival,
            Course::Ends(end) => (time < end).into(),
            Course::Began(start) => lengths.above(time - start).0,
            // The mean of what outages last beyond this long, over their mean.
            Course::Met(since) if time > since => {
                let long = time - since;
                let beyond = length_biased(lengths).above(long).0;
                (beyond - lengths.above(long).0 * (long / lengths.mean())).max(0.0)
            }
            Course::Met(_) => 1.0,
        };
        Self {
            chance: self.chance * (survival / self.survival).min(1.0),
            survival,
            ..self
        }
    }
}
