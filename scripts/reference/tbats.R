# R's own choice of structure, with its estimates and what it makes of them.
fit_case <- function(name, periods, ...) {
  y <- msts(as.numeric(all_series[[name]]), periods)
  fit <- tbats(y, use.parallel = FALSE, ...)
  or <- function(value, absent) if (is.null(value)) absent else as.numeric(value)
  n <- length(y)
  # forecast.tbats reads the trend's gain from `beta.v`, which tbats() does not set.
  complete <- fit
  complete$beta.v <- fit$beta
  c(
    list(
      series = name, periods = I(or(fit$seasonal.periods, numeric())),
      harmonics = I(or(fit$k.vector, numeric())), lambda = or(fit$lambda, NA),
      alpha = fit$alpha, beta = or(fit$beta, NA), phi = or(fit$damping.parameter, 1),
      gammas = I(as.numeric(rbind(fit$gamma.one.values, fit$gamma.two.values))),
      ar = I(or(fit$ar.coefficients, numeric())), ma = I(or(fit$ma.coefficients, numeric())),
      seeds = I(as.numeric(fit$seed.states)),
      log_likelihood = -fit$likelihood / 2 + n / 2 * (log(n) - 1 - log(2 * pi))
    ),
    outlook(forecast(complete, h = horizon, level = 80))
  )
}

answer(list(
  fit_case("azure-cpu", c(24, 168), use.box.cox = TRUE),
  fit_case("azure-memory", 12, use.trend = TRUE, use.damped.trend = TRUE),
  fit_case("google-cpu", 24, use.box.cox = FALSE),
  fit_case("google-memory", c(6, 42), use.trend = FALSE),
  fit_case("elnino", 12),
  fit_case("sunspots", 10.9, use.box.cox = FALSE),
  fit_case("gdp", 4, use.trend = TRUE, use.damped.trend = FALSE),
  fit_case("unemployment", 4, use.arma.errors = FALSE)
))
