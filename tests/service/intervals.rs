//! Intervals that adapt.

use timeseries_forecast::capacity::Replay;
use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;

use crate::{hour, load, start};

#[test]
fn intervals_adapt_to_their_misses() {
    let all = load(1400, |at| if at < 400 { 1.0 } else { 2.0 });
    let (mut online, mut inside) = (start(SeasonalNaive::new(), &all).refit_every(usize::MAX), 0);
    for (at, &value) in all.values().iter().enumerate().skip(400) {
        let next = online.forecast(&Request::new(1).with_quantiles([0.1, 0.9])).unwrap();
        inside += usize::from(
            at >= 700
                && (next.quantile(0.1).unwrap()[0]..next.quantile(0.9).unwrap()[0])
                    .contains(&value),
        );
        online.push(hour(at), value).unwrap();
    }
    // Unadapted, the band would hold 48%.
    assert!(
        (525..600).contains(&inside) && online.summary().parameter("refits") == Some(0.0),
        "{inside}"
    );
}

#[test]
fn each_lead_adapts_on_its_own() {
    // Naive expects a random walk, so on noise its band is right for one step and far too wide for twelve.
    let mut rng = Noise::new(4);
    let all =
        load(1900, |_| 0.0).with_values((0..1900).map(|_| 100.0 + rng.normal()).collect()).unwrap();
    let (mut online, mut inside) = (start(Naive, &all), [0; 2]);
    for at in 400..1888 {
        let next = online.forecast(&Request::new(12).with_quantiles([0.1, 0.9])).unwrap();
        for (inside, step) in inside.iter_mut().zip([0, 11]) {
            let band = next.quantile(0.1).unwrap()[step]..next.quantile(0.9).unwrap()[step];
            *inside += usize::from(at >= 1288 && band.contains(&all.values()[at + step]));
        }
        online.push(hour(at), all.values()[at]).unwrap();
    }
    assert!(inside.iter().all(|count| (450..520).contains(count)), "{inside:?} of 600");
}

#[test]
fn a_replay_asks_what_a_service_would() {
    let all = load(640, |at| if at < 450 { 1.0 } else { 4.0 });
    let replayed = std::sync::Mutex::new(Vec::new());
    let policy =
        |next: &Outlook| next.peak(0.95).inspect(|peak| replayed.lock().unwrap().push(*peak));
    Replay::new().start(400).run(&Ets::auto(), &all, &Context::new(12), policy).unwrap();

    let (mut online, mut served) = (start(Ets::auto(), &all), Vec::new());
    for at in 400..640 {
        if at % 12 == 4 {
            let next = Outlook::from_forecast(&online.forecast(&Outlook::request(12)).unwrap());
            served.push(next.unwrap().peak(0.95).unwrap());
        }
        online.push(hour(at), all.values()[at]).unwrap();
    }
    assert_eq!(replayed.into_inner().unwrap(), served);
}
