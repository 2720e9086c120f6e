//! Solving with a symmetric positive definite matrix.

use ndarray::{ArrayView1, ArrayViewMut1};

/// The lower triangle `L` for which `L Lᵀ` is a given matrix.
#[derive(Clone, Debug)]
pub struct Cholesky {
    lower: Vec<f64>,
    width: usize,
}

impl Cholesky {
    /// Factors a row-major `[width, width]` matrix, of which only the lower triangle is read.
    /// Gives `None` unless it is positive definite.
    pub fn new(mut lower: Vec<f64>, width: usize) -> Option<Self> {
        if width == 0 || width.checked_mul(width) != Some(lower.len()) {
            return None;
        }
        for row in 0..width {
            let (above, current) = lower.split_at_mut(row * width);
            substitute(above, width, current);
            let pivot = current[row] - dot(&current[..row], &current[..row]);
            current[row] = Some(pivot.sqrt()).filter(|root| root.is_normal())?;
        }
        Some(Self { lower, width })
    }

    /// The logarithm of the matrix's determinant.
    pub fn ln_determinant(&self) -> f64 {
        self.lower.iter().step_by(self.width + 1).map(|root| 2.0 * root.ln()).sum()
    }

    /// Multiplies `width` values by the inverse of `L`.
    pub fn whiten(&self, values: &mut [f64]) {
        substitute(&self.lower, self.width, values);
    }

    /// Multiplies `width` values by the inverse of the matrix.
    pub fn solve(&self, values: &mut [f64]) {
        self.whiten(values);
        for (at, row) in self.lower.chunks(self.width).enumerate().rev() {
            let solved = values[at] / row[at];
            values[at] = solved;
            ArrayViewMut1::from(&mut values[..at])
                .scaled_add(-solved, &ArrayView1::from(&row[..at]));
        }
    }
}

fn substitute(rows: &[f64], width: usize, values: &mut [f64]) {
    for (at, row) in rows.chunks(width).enumerate() {
        values[at] = (values[at] - dot(&row[..at], &values[..at])) / row[at];
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    ArrayView1::from(a).dot(&ArrayView1::from(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_a_definite_system_and_refuses_others() {
        let factor = Cholesky::new(vec![4.0, 2.0, 2.0, 10.0], 2).unwrap();
        let mut values = [8.0, 22.0];
        factor.solve(&mut values);
        assert_eq!(values, [1.0, 2.0]);
        assert!((factor.ln_determinant() - 36_f64.ln()).abs() < 1e-12);
        assert!(Cholesky::new(vec![1.0, 2.0, 2.0, 1.0], 2).is_none());
    }
}
