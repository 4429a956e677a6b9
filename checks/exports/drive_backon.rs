//! Prints the waits of requests whose calls all fail. The check appends the modules and `main`.

use backon::{BackoffBuilder, BlockingRetryable};
use std::time::Duration;

fn print_waits<B: BackoffBuilder>(seeded: impl Fn(u64) -> B, samples: u64) {
    let request = |seed| {
        let mut waits = Vec::new();
        let retried = (|| Err::<(), _>(503)).retry(seeded(seed)).sleep(|_: Duration| {});
        retried.notify(|_, wait| waits.push(wait.as_secs_f64())).call().unwrap_err();
        waits
    };
    println!("{:?}", (0..samples).map(request).collect::<Vec<_>>());
}
