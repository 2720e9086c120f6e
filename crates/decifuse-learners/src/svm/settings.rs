use serde::{Deserialize, Serialize};

use super::kernel::KernelFunction;

/// Support vector machines with one kernel. Their probabilities come from Platt scaling of margins
/// held out in five folds; beyond two classes, from coupling a machine for each pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Svm {
    /// The kind of kernel.
    pub kernel: Kernel,
    /// The cost of a margin violation, for each member. The members share one kernel matrix.
    #[serde(deserialize_with = "crate::settings::one_or_many")]
    pub c: Vec<f32>,
    /// The scale γ of `poly` and `rbf`. The default is one over the number of features.
    pub gamma: Option<f32>,
    /// The degree of `poly`.
    pub degree: u32,
    /// The constant term of `poly`.
    pub offset: f32,
    /// The most steps that one solve takes. A member that reaches it says so in a note. The default
    /// is 10,000 for each row, up to ten million.
    pub max_iterations: Option<usize>,
}

/// How an [`Svm`] compares two rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kernel {
    /// `x·y`
    Linear,
    /// `(γ x·y + offset)^degree`
    Poly,
    /// `exp(−γ ‖x − y‖²)`
    Rbf,
}

impl Default for Svm {
    fn default() -> Self {
        Self::new(Kernel::Rbf, [1.0])
    }
}

impl Svm {
    /// A member for each value of `c`, with the default for every other setting.
    pub fn new(kernel: Kernel, c: impl Into<Vec<f32>>) -> Self {
        Self { kernel, c: c.into(), gamma: None, degree: 2, offset: 1.0, max_iterations: None }
    }

    pub(super) fn kernel_function(&self, columns: usize) -> KernelFunction {
        let gamma = self.gamma.unwrap_or(1.0 / columns as f32);
        match self.kernel {
            Kernel::Linear => KernelFunction::Linear,
            Kernel::Poly => {
                KernelFunction::Polynomial { gamma, offset: self.offset, degree: self.degree }
            }
            Kernel::Rbf => KernelFunction::Rbf { gamma },
        }
    }
}
