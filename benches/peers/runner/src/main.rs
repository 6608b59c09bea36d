//! Reads one job as JSON from standard input, does it, and prints the time and the results as JSON.

mod forecasts;
mod networks;
mod papers;
mod peak;
mod prophet;
mod quantiles;
mod reading;
mod tuning;

use serde::Deserialize;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Deserialize)]
struct Order {
    threads: usize,
    job: Job,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Job {
    Forecast(forecasts::Job),
    Network(networks::Job),
    Prophet(prophet::Job),
    Paper(papers::Job),
    Quantiles(quantiles::Job),
    Peak(peak::Job),
    Read(reading::Job),
    Tune(tuning::Job),
}

fn main() -> Outcome<()> {
    let Order { threads, job } = serde_json::from_reader(std::io::stdin().lock())?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let answer = pool.install(|| match job {
        Job::Forecast(job) => job.run(),
        Job::Network(job) => job.run(),
        Job::Prophet(job) => job.run(),
        Job::Paper(job) => job.run(),
        Job::Quantiles(job) => job.run(),
        Job::Peak(job) => job.run(),
        Job::Read(job) => job.run(),
        Job::Tune(job) => job.run(),
    })?;
    println!("{answer}");
    Ok(())
}
