# What auto.arima() chooses, on the exact likelihood.
answer(lapply(names(whole_series), function(name) {
  fit <- auto.arima(all_series[[name]], approximation = FALSE)
  list(series = name, differences = fit$arma[6:7], aicc = fit$aicc)
}))
