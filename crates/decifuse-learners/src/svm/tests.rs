//! Our solvers against linfa-svm's, which solves each fold from nothing and never sees its rows.

use decifuse_numeric::simd::on_every_level;
use rand::RngExt;

use super::*;

/// Two overlapping clouds, with weights from 1 to `heaviest`.
fn problem(rows: usize, width: usize, heaviest: usize, folds: usize) -> Problem {
    let mut rng = Seed::new(0).rng();
    let signs: Vec<f32> = (0..rows).map(|row| if row < rows / 3 { 1.0 } else { -1.0 }).collect();
    let value =
        |at: usize| rng.random_range(-1.5..1.5) + signs[at / width] / (1 + at % width) as f32;
    Problem {
        features: (0..rows * width).map(value).collect(),
        width,
        signs,
        weights: (0..rows).map(|row| (1 + row % heaviest) as f32).collect(),
        folds: (0..folds).map(|fold| (fold..rows).step_by(5).collect()).collect(),
        max_iterations: 10_000_000,
    }
}

/// Every row's decision value, worked out plainly from the coefficients.
fn decision_values(svm: &Svm, problem: &Problem, solution: &Solution) -> Vec<f32> {
    let gamma = 1.0 / problem.width as f32;
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let kernel = |a: &[f32], b: &[f32]| match svm.kernel {
        Kernel::Rbf => (-gamma * (dot(a, a) + dot(b, b) - 2.0 * dot(a, b))).exp(),
        _ => (gamma * dot(a, b) + svm.offset).powi(svm.degree as i32),
    };
    let sum = |row: &[f32]| match svm.kernel {
        Kernel::Linear => dot(row, &solution.coefficients),
        _ => (solution.coefficients.iter().enumerate())
            .filter(|term| *term.1 != 0.0)
            .map(|(other, multiplier)| multiplier * kernel(row, problem.row(other)))
            .sum(),
    };
    (0..problem.rows()).map(|row| sum(problem.row(row)) + solution.bias).collect()
}

/// Both solvers stop at the same tolerance, which leaves a polynomial's values free by about 0.01.
#[track_caller]
fn check(svm: &Svm, problem: &Problem) {
    let furthest = |a: &[f32], b: &[f32]| {
        a.iter()
            .zip(b)
            .map(|(a, b)| (a - b).abs() / b.abs().max(1.0))
            .max_by(f32::total_cmp)
            .unwrap()
    };
    let expected = LinfaSvm(svm.clone()).solve(problem).unwrap();
    let values: Vec<_> =
        expected.iter().map(|expected| decision_values(svm, problem, expected)).collect();
    on_every_level(|| {
        for ((ours, expected), values) in svm.solve(problem).iter().zip(&expected).zip(&values) {
            assert!(ours.converged && expected.converged);
            let gap = furthest(&decision_values(svm, problem, ours), values);
            assert!(gap < 0.02, "{svm:?}: decision values differ by {gap}");
            let gap = furthest(&ours.margins, &expected.margins);
            assert!(gap < 0.02, "{svm:?}: held-out margins differ by {gap}");
        }
    });
}

#[test]
fn small_problems_agree_with_linfa() {
    for kernel in [Kernel::Linear, Kernel::Poly, Kernel::Rbf] {
        for (rows, width, heaviest) in [(203, 3, 1), (150, 17, 3), (45, 130, 1)] {
            check(&Svm::new(kernel, [0.1, 1.0, 10.0]), &problem(rows, width, heaviest, 5));
        }
    }
    let cubic = Svm { degree: 3, offset: 0.5, ..Svm::new(Kernel::Poly, [1.0]) };
    check(&cubic, &problem(100, 4, 1, 5));
}

#[test]
fn working_sets_agree_with_linfa() {
    check(&Svm::new(Kernel::Poly, [0.3]), &problem(2100, 2, 1, 1));
    check(&Svm::new(Kernel::Rbf, [1.0]), &problem(2100, 14, 1, 1));
}
