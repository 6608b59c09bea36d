fit_case <- function(name, form, damped) {
  y <- all_series[[name]]
  fit <- ets(y, model = form, damped = damped, restrict = FALSE)
  par <- function(key, absent) if (key %in% names(fit$par)) fit$par[[key]] else absent
  initial <- fit$states[1, ]
  n <- length(y)
  set.seed(1)
  c(
    list(
      series = name, form = fit$method,
      smoothing = c(par("alpha"), par("beta", 0), par("gamma", 0), par("phi", 1)),
      level = par("l"), slope = par("b", 0),
      seasons = I(rev(as.numeric(initial[grepl("^s", names(initial))]))),
      sigma = sqrt(fit$sigma2), parameters = length(fit$par) + 1,
      # ets() leaves the constants out of the likelihood.
      log_likelihood = fit$loglik + n / 2 * (log(n) - 1 - log(2 * pi))
    ),
    outlook(forecast(fit, h = horizon, level = 80, npaths = 20000))
  )
}

# Every form, each on two of the series in turn.
seasonal <- names(Filter(function(y) frequency(y) > 1, whole_series))
forms <- expand.grid(e = c("A", "M"), t = c("N", "A", "Ad"), s = c("N", "A", "M"), turn = 1:2)
cases <- lapply(seq_len(nrow(forms)), function(i) {
  form <- forms[i, ]
  name <- if (form$s == "N" && form$turn == 1) "nile" else seasonal[i %% length(seasonal) + 1]
  fit_case(name, paste0(form$e, substr(form$t, 1, 1), form$s), form$t == "Ad")
})
answer(cases)
