fit_case <- function(name, order, seasonal, constant, regressor = NULL) {
  y <- all_series[[name]]
  x <- if (!is.null(regressor)) as.numeric(all_series[[regressor]])[seq_len(length(y) + horizon)]
  # With the usual kappa of 1e6, the start-up of a differenced model shows in the fourth digit.
  fit <- do.call(Arima, list(y, order, seasonal,
    xreg = head(x, length(y)), include.constant = constant, kappa = 1e9,
    method = "ML",
    optim.control = list(reltol = 1e-12, maxit = 2000)
  ))
  c(
    list(
      series = name, order = order, seasonal = seasonal, constant = constant,
      regressor = if (is.null(regressor)) NA else regressor,
      coefficients = I(unname(fit$coef)), standard_errors = I(unname(sqrt(diag(fit$var.coef)))),
      log_likelihood = fit$loglik, criteria = c(fit$aic, fit$aicc, fit$bic)
    ),
    outlook(forecast(fit, h = horizon, level = 80, xreg = tail(x, horizon)))
  )
}

none <- c(0, 0, 0)
answer(list(
  fit_case("azure-cpu", c(2, 0, 0), c(0, 1, 1), FALSE),
  fit_case("azure-memory", c(1, 1, 1), none, TRUE),
  fit_case("azure-cpu-daily", c(1, 0, 0), c(1, 0, 0), TRUE),
  fit_case("google-cpu", c(1, 0, 1), c(1, 0, 0), TRUE),
  fit_case("google-cpu", c(2, 0, 0), none, TRUE, "azure-cpu"),
  fit_case("google-cpu-gaps", c(2, 0, 1), none, TRUE),
  fit_case("google-cpu-gaps", c(1, 0, 0), c(1, 1, 0), FALSE),
  fit_case("google-memory", c(0, 1, 2), c(0, 0, 1), FALSE),
  fit_case("nile", c(0, 1, 1), none, FALSE),
  fit_case("sunspots", c(1, 0, 0), none, FALSE),
  fit_case("sunspots", c(3, 0, 1), none, TRUE),
  fit_case("elnino", c(1, 0, 1), c(0, 1, 1), TRUE),
  fit_case("co2-gaps", c(0, 1, 1), c(0, 1, 1), FALSE),
  fit_case("gdp", c(0, 2, 1), none, FALSE),
  fit_case("unemployment", c(1, 1, 0), none, FALSE, "sunspots")
))
