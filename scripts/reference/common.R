# Reads the series from standard input, and offers what each R script needs to answer.
suppressMessages(library(forecast))

input <- jsonlite::fromJSON(file("stdin"))
all_series <- setNames(Map(ts, input$values, frequency = input$period), input$name)
whole_series <- Filter(Negate(anyNA), all_series)
horizon <- 14

# The point forecast and the 0.9 quantile.
outlook <- function(result) {
  list(point = as.numeric(result$mean), upper = as.numeric(result$upper))
}

answer <- function(cases) {
  cat(jsonlite::toJSON(unname(cases), auto_unbox = TRUE, digits = NA, na = "null"))
}
