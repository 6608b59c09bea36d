answer(lapply(names(whole_series), function(name) {
  result <- thetaf(all_series[[name]], h = horizon, level = 80)
  c(list(series = name, alpha = result$model$alpha, drift = result$model$drift), outlook(result))
}))
