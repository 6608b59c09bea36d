//! Checks on awkward data.

use super::{
    Check, Contract, HORIZON, Outcome, SEASON, distance, edited, load, request, series, wave,
};
use crate::model::Noise;
use crate::{Context, Error, Request, Role, stats};

pub(super) const CHECKS: &[Check] = &[
    ("constant data", constant),
    ("a straight line", line),
    ("a straight line over few cycles", line_with_seasons),
    ("a repeated pattern", pattern),
    ("short data", short),
    ("an infinity", infinity),
    ("gaps", gaps),
    ("units", units),
    ("rare bursts", bursts),
    ("steep growth", growth),
    ("long seasons", long_seasons),
    ("a perfect regressor", regressor),
];

fn constant(contract: &Contract) -> Outcome {
    for level in [42.0, 0.0] {
        let forecast = contract.forecast(&series(50, |_| level))?;
        require!(forecast.point() == [level; HORIZON], "{level} became {:?}", forecast.point());
    }
    Ok(())
}

fn line(contract: &Contract) -> Outcome {
    const LEN: usize = 120;
    for (intercept, slope) in [(5.0, 3.0), (1e12, 100.0)] {
        let line = |step: usize| intercept + slope * step as f64;
        let forecast = contract.forecast(&series(LEN, line))?;
        let error = distance(forecast.point(), |step| line(LEN + step)) / (slope * LEN as f64);
        require!(
            !contract.trends || error <= contract.tolerance,
            "off by {error} of the range at {intercept}"
        );
    }
    Ok(())
}

fn line_with_seasons(contract: &Contract) -> Outcome {
    for (len, seasons) in [(400, [24, 168]), (4100, [288, 2016])] {
        let line = |step: usize| 5.0 + 3.0 * step as f64;
        let forecast = contract.forecast(&series(len, line).with_seasons(seasons))?;
        let error = distance(forecast.point(), |step| line(len + step)) / (3.0 * len as f64);
        require!(
            !contract.trends || error <= contract.tolerance,
            "off by {error} of the range with {seasons:?}"
        );
    }
    Ok(())
}

fn pattern(contract: &Contract) -> Outcome {
    const DAY: [f64; SEASON] = [3.0, 2.0, 2.0, 12.0, 4.0, 6.0, 8.0, 9.0, 9.0, 7.0, 5.0, 4.0];
    const LEN: usize = 10 * SEASON + 5;
    for base in [0.0, 1e9] {
        let pattern = |step: usize| base + DAY[step % SEASON];
        let forecast = contract.forecast(&series(LEN, pattern))?;
        let error = distance(forecast.point(), |step| pattern(LEN + step)) / 10.0;
        require!(
            !contract.seasons || error <= contract.tolerance,
            "off by {error} of the range at {base}"
        );
    }
    Ok(())
}

fn short(contract: &Contract) -> Outcome {
    let lengths = [0, 1, 2, 3, 4, 5, 6, 7, SEASON, 2 * SEASON - 1];
    for series in lengths.map(load).into_iter().chain([series(30, |_| f64::NAN)]) {
        let present = series.len() - series.missing();
        match contract.forecast(&series) {
            Err(Error::TooShort { needed, given }) if given == present && needed > given => {}
            Ok(_) if present > 0 => {}
            other => return Err(format!("{present} values gave {other:?}").into()),
        }
    }
    Ok(())
}

fn infinity(contract: &Contract) -> Outcome {
    let series = edited(&load(120), |step, value| if step == 17 { f64::INFINITY } else { value })?;
    let error = contract.fit(&series).err();
    require!(matches!(error, Some(Error::InvalidValue { position: 17, .. })), "got {error:?}");
    Ok(())
}

fn gaps(contract: &Contract) -> Outcome {
    const LEN: usize = 30 * SEASON;
    let whole = load(LEN);
    for gap in [0..1, LEN - 1..LEN, LEN - 7..LEN, LEN - 10..LEN - 3, 100..160] {
        let holed =
            edited(&whole, |step, value| if gap.contains(&step) { f64::NAN } else { value })?;
        let fitted = contract.fit(&holed)?;
        let forecast = fitted.forecast(&request(HORIZON))?;
        require!(fitted.summary().missing == gap.len(), "{gap:?} is not in the summary");
        require!(
            forecast.timeline().time(0) == whole.timeline().time(LEN),
            "{gap:?} moved the start"
        );
        // One step out of phase is off by 10.
        let error = distance(forecast.point(), |step| wave(LEN + step, SEASON));
        require!(!contract.seasons || error < 6.0, "{gap:?} put the season off by {error}");
    }
    Ok(())
}

fn units(contract: &Contract) -> Outcome {
    let base = contract.fit(&load(120))?;
    let expected = base.forecast(&request(HORIZON))?;
    for factor in [1e-9, 1e12] {
        let fitted = contract.fit(&edited(&load(120), |_, value| value * factor)?)?;
        require!(fitted.summary().model == base.summary().model, "× {factor} changed the model");
        let forecast = fitted.forecast(&request(HORIZON))?.map(|value| value / factor)?;
        let upper = forecast.quantile(0.9)?;
        let expected_upper = expected.quantile(0.9)?;
        let error = distance(forecast.point(), |step| expected.point()[step])
            .max(distance(upper, |step| expected_upper[step]));
        require!(error < 1e-3, "× {factor} moved a forecast near 50 by {error}");
    }
    Ok(())
}

fn bursts(contract: &Contract) -> Outcome {
    for bursts in [&[70][..], &[119], &[11, 12, 58, 97, 98, 99]] {
        let idle = series(120, |step| if bursts.contains(&step) { 25.0 } else { 0.0 });
        let forecast = contract.forecast(&idle)?;
        let (point, upper) =
            (distance(forecast.point(), |_| 0.0), distance(forecast.quantile(0.9)?, |_| 0.0));
        require!(
            point <= 50.0 && upper <= 125.0,
            "bursts at {bursts:?} gave {point}, up to {upper}"
        );
    }
    Ok(())
}

fn growth(contract: &Contract) -> Outcome {
    let mut rng = Noise::new(2);
    let steep = series(24, |step| 300_f64.powf(step as f64 / 23.0));
    let erratic = series(24, |_| 300_f64.powf(rng.uniform()));
    for series in [steep, erratic] {
        let fitted = match contract.forecaster.fit(&series, &Context::new(36)) {
            Err(Error::TooShort { .. }) => continue,
            fitted => fitted?,
        };
        let (low, high) = stats::extent(series.values());
        let error = distance(fitted.forecast(&request(36))?.point(), |_| (low + high) / 2.0);
        require!(error <= 5.5 * (high - low), "data up to {high} led {error} away");
    }
    Ok(())
}

fn long_seasons(contract: &Contract) -> Outcome {
    for period in [288, 1440, 2016] {
        let len = 4 * period;
        let mut rng = Noise::new(3);
        let series = series(len, |step| wave(step, period) + rng.normal()).with_seasons([period]);
        let fitted = contract.forecaster.fit(&series, &Context::new(period))?;
        let error =
            distance(fitted.forecast(&request(period))?.point(), |step| wave(len + step, period));
        // A flat forecast is off by 20.
        require!(!contract.seasons || error < 8.0, "a season of {period} is off by {error}");
    }
    Ok(())
}

/// A model that asks for a regressor's future must make use of it.
fn regressor(contract: &Contract) -> Outcome {
    for (len, period, is_declared) in [(240, SEASON, false), (240, SEASON, true), (1200, 288, true)]
    {
        let (mut rng, mut surge) = (Noise::new(5), 0.0);
        let requests = Vec::from_iter((0..len + HORIZON).map(|step| {
            surge = 0.5 * surge + 30.0 * rng.normal();
            10.0 * wave(step, period) + surge
        }));
        let cpu = series(len, |step| 0.1 * requests[step] + 0.1 * rng.normal());
        let cpu = cpu.with_seasons(is_declared.then_some(period));
        let cpu = cpu.with_channel("requests", Role::Ahead, requests[..len].into())?;
        let fitted = match contract.fit(&cpu) {
            // It is built for another number of channels.
            Err(Error::LengthMismatch { .. }) => return Ok(()),
            fitted => fitted?,
        };
        if !matches!(fitted.forecast(&HORIZON.into()), Err(Error::MissingChannel { .. })) {
            return Ok(());
        }
        let forecast = fitted
            .forecast(&Request::new(HORIZON).with_channel("requests", requests[len..].into()))?;
        // Without the regressor, the best forecast is off by about 6.
        let error = distance(forecast.point(), |step| 0.1 * requests[len + step]);
        require!(error < 0.5, "off by {error}, with a season of {period}: {is_declared}");
    }
    Ok(())
}
