//! Segmented means and covariances, against two passes in f64.

use fastrand::Rng;
use manymat::{Array, Context, CovarianceOptions, ErrorKind, Real, Segments};
use manymat_tests::*;

use crate::reduce::{mixed_offsets, offsets_of};

/// Points within `spread` of (`centre`, `centre`, …).
pub fn cloud<T: Real>(rows: usize, k: usize, centre: f64, spread: f64) -> Array<T> {
    array(&[rows, k], wide(&random::<f64>(&[rows, k], 1)).iter().map(|x| centre + x * spread))
}

/// The covariances must be right to rounding relative to `spread`, wherever the points lie.
pub fn assert_matches<T: Real>(
    context: &Context,
    points: &Array<T>,
    (offsets, segments): (&[u32], Segments),
    indices: Option<&[u32]>,
    (ddof, spread): (u32, f64),
) {
    let k = points.shape()[1];
    let segments = indices.map_or(segments, |indices| segments.through(indices));
    let result =
        context.covariance(points, segments, &CovarianceOptions::new().ddof(ddof)).unwrap();
    let (points, means, matrices) =
        (wide(points), wide(&read(&result.means)), wide(&read(&result.matrices)));
    assert_eq!(result.matrices.shape(), [offsets.len() - 1, k, k]);
    // The serial reference has rounding errors of its own, which matter beside those of f64.
    let unit = T::EPSILON.max(8.0 * f64::EPSILON);
    for (s, bounds) in offsets.windows(2).enumerate() {
        let what = format!("{context:?}: segment {s} of {} rows of {k}", T::DTYPE);
        let (mean, matrix) = (&means[s * k..][..k], &matrices[s * k * k..][..k * k]);
        let rows = (bounds[0]..bounds[1])
            .map(|at| indices.map_or(at, |indices| indices[at as usize]) as usize);
        let rows: Vec<&[f64]> = rows.map(|row| &points[row * k..][..k]).collect();
        let n = rows.len() as f64;
        if rows.is_empty() {
            assert!(mean.iter().chain(matrix).all(|x| x.is_nan()), "{what}");
            continue;
        }
        let shift: Vec<f64> =
            (0..k).map(|j| rows.iter().map(|row| row[j] - rows[0][j]).sum::<f64>() / n).collect();
        let expected: Vec<f64> = (0..k).map(|j| rows[0][j] + shift[j]).collect();
        assert_close(mean, &expected, unit * (expected[0].abs() + 8.0 * spread), &what);
        if rows.len() <= ddof as usize {
            assert!(matrix.iter().all(|x| x.is_nan()), "{what}");
            continue;
        }
        let deviation = |row: &[f64], j: usize| row[j] - rows[0][j] - shift[j];
        let entry = |at: usize| {
            let products = rows.iter().map(|row| deviation(row, at / k) * deviation(row, at % k));
            products.sum::<f64>() / (n - f64::from(ddof))
        };
        assert_close(
            matrix,
            &(0..k * k).map(entry).collect::<Vec<_>>(),
            8.0 * unit * spread * spread,
            &what,
        );
        assert!((0..k * k).all(|at| matrix[at] == matrix[at % k * k + at / k]), "{what}");
    }
}

fn segments_of_any_length<T: Real>() {
    let mut rng = Rng::with_seed(1);
    for (k, scale, ddof) in [(1, 1000, 0), (3, 3000, 1), (8, 200, 2)] {
        let offsets = mixed_offsets(&mut rng, scale);
        let points = cloud::<T>(offsets[offsets.len() - 1] as usize, k, -3.0, 2.0);
        for context in own_backends() {
            assert_matches(
                &context,
                &points,
                (&offsets, Segments::offsets(&offsets)),
                None,
                (ddof, 2.0),
            );
        }
    }
    let offsets = offsets_of([180, 2, 2500]);
    for context in own_backends() {
        let segments = (&offsets[..], Segments::offsets(&offsets));
        assert_matches(&context, &cloud::<T>(2682, 64, 8.0, 8.0), segments, None, (1, 8.0));
    }
}

#[test]
fn segments_of_any_length_in_f32() {
    segments_of_any_length::<f32>();
}

#[test]
fn segments_of_any_length_in_f64() {
    segments_of_any_length::<f64>();
}

#[test]
fn neighbourhoods_far_from_the_origin() {
    let mut rng = Rng::with_seed(2);
    for (centre, length) in [(0.0, 16), (10.0, 16), (10.0, 3), (10.0, 700), (1000.0, 16)] {
        let points = cloud::<f32>(500, 3, centre, 0.005);
        let offsets = offsets_of([length; 200]);
        let indices: Vec<u32> = (0..200 * length).map(|_| rng.u32(..500)).collect();
        for context in own_backends() {
            for segments in [Segments::fixed(length as usize), Segments::offsets(&offsets)] {
                assert_matches(&context, &points, (&offsets, segments), Some(&indices), (1, 0.005));
            }
        }
    }
}

#[test]
fn an_outlier_costs_the_mean_no_digits() {
    let rows = 100_000;
    for at in [0, 1, 64, 50_000, rows - 1] {
        let mut values = wide(&cloud::<f32>(rows, 1, 1.5, 0.5));
        values[at] = 1e7;
        let exact = values.iter().sum::<f64>() / rows as f64;
        let values = array::<f32>(&[rows], values);
        for context in own_backends() {
            let result =
                context.covariance(&values, Segments::fixed(rows), &CovarianceOptions::new());
            let bound = (rows as f64).log2() * 2_f64.powi(-24) * exact;
            assert_close(&wide(&read(&result.unwrap().means)), &[exact], bound, "mean");
        }
    }
}

#[test]
fn means_past_the_range_follow_numpy() {
    let top = f32::INFINITY;
    let values = [top, 1.0, 2.0, 1.0, -top, 2.0, 3e38, -3e38, 0.0, top, 1.0, -top];
    for context in own_backends() {
        let result = context.covariance(&values[..], Segments::fixed(3), &CovarianceOptions::new());
        let means = read(&result.unwrap().means).into_data();
        assert!(means[..3] == [top, -top, 0.0] && means[3].is_nan(), "{means:?}");
    }
}

#[test]
fn a_sum_of_squares_may_be_past_the_range() {
    for context in own_backends() {
        let segments = (&[0, 4000][..], Segments::fixed(4000));
        assert_matches(&context, &cloud::<f32>(4000, 3, 0.0, 5e18), segments, None, (1, 5e18));
    }
}

#[test]
fn equal_rows_near_overflow_do_not_vary() {
    let points = array::<f64>(&[15, 2], [1.1e200, -1.7e308].repeat(15));
    for context in own_backends() {
        let result =
            context.covariance(&points, Segments::fixed(15), &CovarianceOptions::new()).unwrap();
        assert_eq!(read(&result.matrices).data(), [0.0; 4], "{context:?}");
        assert_eq!(read(&result.means).data(), &points.data()[..2], "{context:?}");
    }
}

#[test]
fn a_non_finite_coordinate_affects_only_its_own_entries() {
    for bad in [f64::NAN, f64::INFINITY] {
        let points = array::<f32>(&[5, 2], [1.0, bad, 3.0, 4.0, 5.0, bad, 0.0, 1.0, 2.0, 3.0]);
        for context in own_backends() {
            let options = CovarianceOptions::new().ddof(0);
            let result =
                context.covariance(&points, Segments::offsets(&[0, 2, 3, 5]), &options).unwrap();
            let finite = read(&result.matrices).map(|x| x.is_finite()).into_data();
            assert_eq!(
                finite,
                [[true, false, false, false], [true, false, false, false], [true; 4]].concat()
            );
            assert_eq!(
                read(&result.means).map(|x| x.is_finite()).data(),
                [true, false, true, false, true, true]
            );
        }
    }
}

#[test]
fn wgsl_refuses_rows_too_wide_for_a_matrix() {
    let points = cloud::<f32>(4, 65, 0.0, 1.0);
    let error =
        Context::from(gpu()).covariance(&points, Segments::fixed(4), &CovarianceOptions::new());
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Unsupported);
    assert_matches(&Context::cpu(), &points, (&[0, 4], Segments::fixed(4)), None, (1, 1.0));
}
