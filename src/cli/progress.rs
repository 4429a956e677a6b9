//! A bar with the time left, for long runs on a terminal.

use crate::Progress;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError::Timeout};
use std::time::Duration;

/// A run that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(700);
const REFRESH: Duration = Duration::from_millis(100);
const STEPS: u64 = 1_000_000_000;

pub fn watched<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if !std::io::stderr().is_terminal() {
        return work(progress);
    }

    std::thread::scope(|scope| {
        // Dropping the sender, on return or panic, ends the bar.
        let (_running, ended) = mpsc::channel();
        scope.spawn(move || show(progress, &ended));
        work(progress)
    })
}

fn show(progress: &Progress, ended: &Receiver<()>) {
    if ended.recv_timeout(PATIENCE) != Err(Timeout) {
        return;
    }

    let position = || (progress.share_done() * STEPS as f64) as u64;
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%, {eta} left")
        .expect("a valid template");
    let bar = ProgressBar::new(STEPS)
        .with_style(style)
        .with_position(position());
    // What was done before the bar appeared took no time, as far as it knows.
    bar.tick();
    bar.reset_eta();

    while ended.recv_timeout(REFRESH) == Err(Timeout) {
        bar.set_position(position());
    }
    bar.finish_and_clear();
}
