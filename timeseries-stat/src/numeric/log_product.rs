//! A sum of logarithms that takes one logarithm per many terms.

pub(crate) struct LogProduct {
    logs: f64,
    product: f64,
}

impl Default for LogProduct {
    fn default() -> Self {
        Self { logs: 0.0, product: 1.0 }
    }
}

impl LogProduct {
    #[inline(always)]
    pub fn include(&mut self, factor: f64) {
        self.product *= factor;
        if !(1e-100..1e100).contains(&self.product) {
            *self = Self { logs: total(self.logs, self.product), product: 1.0 };
        }
    }

    pub fn total(&self) -> f64 {
        total(self.logs, self.product)
    }
}

#[cold]
#[inline(never)]
fn total(logs: f64, product: f64) -> f64 {
    logs + product.ln()
}
