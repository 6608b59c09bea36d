use approx::assert_abs_diff_eq;
use ndarray::{Array1, array};
use timeseries_core::model::Noise;

use super::*;

fn random(rows: usize, columns: usize) -> Array2<f64> {
    let mut rng = Noise::new(0);
    Array2::from_shape_simple_fn((rows, columns), || rng.normal())
}

fn gram(design: &Array2<f64>) -> Array2<f64> {
    design.t().dot(design).as_standard_layout().into_owned()
}

#[test]
fn solves_systems_of_any_size() {
    for size in [0, 1, 2, 9, 40] {
        let matrix = gram(&random(size + 5, size));
        let expected = Array1::from_shape_fn(size, |i| i as f64 - 2.0);
        let right_side = symmetric_product(&matrix, &expected.to_vec());
        assert_abs_diff_eq!(right_side[..], matrix.dot(&expected).to_vec()[..], epsilon = 1e-9);
        let solution = Cholesky::new(matrix).unwrap().solve(right_side);
        assert_abs_diff_eq!(solution[..], expected.to_vec()[..], epsilon = 1e-9);
    }
}

#[test]
fn refuses_what_is_not_positive_definite() {
    for last in [-1.0, 3.0, 4.0, f64::NAN] {
        assert!(Cholesky::new(array![[1.0, 2.0], [2.0, last]]).is_none(), "{last}");
    }
}

#[test]
fn dependent_columns_get_no_coefficient() {
    let mut design = random(20, 5);
    let sum = &design.column(0) + &design.column(1);
    design.column_mut(2).assign(&sum);
    design.column_mut(3).fill(0.0);
    let target = design.dot(&array![1.0, 2.0, 3.0, 9.0, -1.0]);

    let factor = Cholesky::without_dependent(gram(&design), 1e-10);
    assert_eq!(factor.dependent, [2, 3]);
    let solution = factor.solve(design.t().dot(&target).to_vec());
    assert_abs_diff_eq!(solution[..], [4.0, 5.0, 0.0, 0.0, -1.0][..], epsilon = 1e-9);
}

#[test]
fn low_rank_factors_stop_at_the_rank_and_add_up() {
    let mut matrix = gram(&random(3, 7));
    let factors = low_rank_factors(matrix.clone(), 1e-10);
    assert_eq!(factors.len(), 3);
    for factor in factors {
        let column = Array1::from(factor).insert_axis(ndarray::Axis(1));
        matrix -= &column.dot(&column.t());
    }
    assert!(matrix.iter().all(|element| element.abs() < 1e-12));
}
