//! Refits in line, as jobs and between runs, and restarts.

use timeseries_forecast::fleet::{Fleet, Store, StoreWriter};
use timeseries_forecast::prelude::*;
use timeseries_forecast::{Intake, Service};

use crate::{hour, load, request, start};

#[test]
fn drift_causes_a_refit() {
    let mut online = start(Auto::new(), &load(400, |_| 1.0)).refit_every(usize::MAX);
    let refits =
        (400..440).filter(|&at| online.push(hour(at), 200.0).unwrap() == Intake::Refitted).count();
    assert!((1..=2).contains(&refits));
    assert!((online.forecast(&1.into()).unwrap().point()[0] - 200.0).abs() < 10.0);
}

#[test]
fn state_is_small_and_survives_a_restart_exactly() {
    let all = load(1500, |_| 1.0);
    let (mut steady, mut restarted) =
        (start(Auto::new(), &all).refit_every(200), start(Auto::new(), &all).refit_every(200));
    for (at, &value) in all.values().iter().enumerate().skip(400).filter(|(at, _)| at % 11 != 0) {
        assert_eq!(steady.push(hour(at), value).unwrap(), restarted.push(hour(at), value).unwrap());
        if at % 37 == 0 {
            let bytes = restarted.to_saved().unwrap().to_bytes().unwrap();
            assert!(bytes.len() < 100_000);
            restarted = Online::restore(
                Auto::new(),
                &Saved::from_bytes(&bytes).unwrap(),
                &registry(),
                Context::new(12),
            )
            .unwrap();
        }
    }
    assert_eq!(steady.forecast(&request()).unwrap(), restarted.forecast(&request()).unwrap());
    assert_eq!(steady.history().len(), 1500);
}

#[test]
fn a_job_on_another_thread_catches_up() {
    let all = load(500, |_| 1.0);
    let mut online = start(Ets::auto(), &all).refits_as_jobs();
    let push = |online: &mut Online<Ets>, steps: std::ops::Range<usize>| {
        steps.for_each(|at| {
            assert_eq!(online.push(hour(at), all.values()[at]).unwrap(), Intake::New)
        });
    };
    push(&mut online, 400..420);
    assert!(online.refit_job().is_none());
    push(&mut online, 420..430);
    // A job that is lost is offered again, and one that is under way is not.
    drop(online.refit_job().unwrap());
    let job = online.refit_job().unwrap();
    let mut at_once = online.clone().refit_every(usize::MAX);
    at_once.refit().unwrap();
    let running = std::thread::spawn(|| job.run());
    push(&mut online, 430..500);
    push(&mut at_once, 430..500);
    assert!(online.refit_job().is_none());
    assert!(online.install(running.join().unwrap()));
    assert_eq!(online.forecast(&12.into()).unwrap(), at_once.forecast(&12.into()).unwrap());

    let foreign = online.refit_job().unwrap().run();
    assert!(!at_once.install(foreign));
}

#[test]
fn a_service_spreads_its_refits_and_restarts_from_a_clone() {
    let all = load(430, |_| 1.0);
    let settings = || Online::empty(Naive, Step::hours(1), Context::new(12));
    let mut service = Service::new(settings());
    let keys = Vec::from_iter((0..120).map(|host| format!("web-{host}")));
    keys.iter().for_each(|key| service.insert(key, &all.slice(..400)).unwrap());
    let (before, mut due) = (service.clone(), Vec::new());
    for at in 400..427 {
        keys.iter().for_each(|key| assert!(service.push(key, hour(at), all.values()[at]).is_ok()));
        let jobs = service.refit_jobs(usize::MAX);
        due.push(jobs.len());
        jobs.into_iter().for_each(|job| assert!(service.install(job.run())));
    }
    assert!(due.iter().sum::<usize>() == 120 && due.iter().all(|&count| count < 25), "{due:?}");
    for (service, len) in [(before, 400), (service, 427)] {
        let restarted =
            Service::restore(settings(), &service.to_saved().unwrap(), &registry()).unwrap();
        assert_eq!(restarted.get("web-7").unwrap().history().values(), &all.values()[..len]);
        assert_eq!(
            restarted.forecast("web-7", &request()).unwrap(),
            service.forecast("web-7", &request()).unwrap()
        );
        assert!(restarted.forecast("web-120", &request()).is_err());
    }
}

#[test]
fn auto_on_minutes_stays_near_a_new_fit_and_restarts_exactly() {
    let minutes = Timeline::new(hour(0), Step::minutes(1));
    let all = load(3400, |_| 1.0).on(minutes.clone());
    let mut online = Online::new(Auto::new(), &all.slice(..3000), 12.into()).unwrap();
    for at in 3000..3400 {
        online.push(minutes.time(at).unwrap(), all.values()[at]).unwrap();
        if at % 57 == 0 {
            let (next, anew) = (
                online.forecast(&12.into()).unwrap(),
                Auto::new().forecast(all.slice(..=at), 12).unwrap(),
            );
            assert!(
                next.point()
                    .iter()
                    .zip(anew.point())
                    .all(|(ours, theirs)| (ours - theirs).abs() < 0.5)
            );
            let restarted =
                Online::restore(Auto::new(), &online.to_saved().unwrap(), &registry(), 12.into());
            assert_eq!(restarted.unwrap().forecast(&12.into()).unwrap(), next);
        }
    }
}

#[test]
fn nightly_runs_refit_by_the_saved_name_and_find_new_growth() {
    let flat = load(700, |_| 0.5);
    let grown = flat
        .values()
        .iter()
        .enumerate()
        .map(|(at, value)| value + 0.2 * at.saturating_sub(400) as f64);
    let all = flat.clone().with_values(grown.collect()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("models");
    let night = |fleet: Fleet<'_>, steps: std::ops::Range<usize>| {
        let (mut writer, mut last) = (StoreWriter::create(&path).unwrap(), None);
        let take = |name: String, member: Result<timeseries_forecast::fleet::Member, Error>| {
            writer.add(&name, last.insert(member?).to_stored()?)
        };
        fleet.run([("disk".into(), Ok(all.slice(steps)))], Ok, take).unwrap();
        writer.finish().unwrap();
        last.unwrap()
    };
    let mut member =
        night(Fleet::new(&Bounded::new(Drift).max(170.0), 240.into()).model_name("drift"), 0..400);
    for first in (400..700).step_by(30) {
        let store = Store::open(&path, registry()).unwrap();
        member = night(Fleet::new(&Naive, 240.into()).resume(&store), first..first + 30);
        assert!(member.refit_note().unwrap().contains("was refitted"));
    }
    let anew = Bounded::new(Drift).max(170.0).forecast(&all, 240).unwrap();
    assert_eq!(member.fitted.forecast(240).unwrap().point(), anew.point());
}
