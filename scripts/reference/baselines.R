methods <- list(
  naive = naive, snaive = snaive, mean = meanf,
  drift = function(...) rwf(..., drift = TRUE)
)
cases <- list()
for (name in c("azure-cpu-daily", "google-memory", "nile")) {
  for (method in names(methods)) {
    result <- methods[[method]](all_series[[name]], h = horizon, level = 80)
    cases[[length(cases) + 1]] <- c(list(series = name, model = method), outlook(result))
  }
}
answer(cases)
