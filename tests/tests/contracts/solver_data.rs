//! The solvers on public matrices and on NIST's certified regressions.

use std::fs;

use manymat::Triangle::Lower;
use manymat::{Array, Real, check};
use manymat_tests::*;

use crate::real_data::load;
use crate::solvers::sides_for;

fn solves_hold<T: Real>(name: &str, a: &Array<f64>, definite: bool) {
    let a = a.map(|&x| T::from_f64(x));
    let (b, square) = (sides_for(&a, 1), a.shape()[0] == a.shape()[1]);
    for context in backends() {
        let what = format!("{context:?}: {name} in {}", T::DTYPE);
        let x = if definite {
            let cholesky = context.cholesky(&a, Lower).unwrap();
            let ratios = check::cholesky(&a, Lower, &read(cholesky.factor())).unwrap();
            assert_ratios(&ratios, &read(cholesky.status()), &what);
            cholesky.solve(&b)
        } else {
            let lu = context.lu(&a).unwrap();
            let ratios = check::lu(&a, &read(lu.packed()), &read(lu.pivots())).unwrap();
            assert_ratios(&ratios, &read(lu.status()), &what);
            if square {
                context.solve(&a, &b)
            } else {
                context.least_squares(&a, &b).map(Into::into)
            }
        }
        .unwrap();
        let check = if square { check::solve } else { check::least_squares };
        assert_ratios(&check(&a, &b, &read(&x.matrices)).unwrap(), &read(&x.status), &what);
    }
}

fn suitesparse(definite: &[&str], general: &[&str]) {
    let folder = shared_data("suitesparse");
    for name in [definite, general].concat() {
        let a = load(&folder.join(format!("{name}.mtx")));
        solves_hold::<f32>(name, &a, definite.contains(&name));
        solves_hold::<f64>(name, &a, definite.contains(&name));
    }
}

#[needs(data)]
#[test]
fn suitesparse_systems() {
    suitesparse(&["LFAT5"], &["west0479"]);
}

#[test]
#[ignore = "thorough: has matrices of 2,053 a side, and compiles large kernels"]
fn the_other_suitesparse_systems() {
    suitesparse(
        &["bcsstk01_banner_added", "nos4_header_added", "494_bus", "bcsstk09"],
        &["west0067", "ash219", "Chebyshev2"],
    );
}

#[needs(data)]
#[test]
fn nist_regressions_have_their_digits() {
    let folder = shared_data("nist_strd");
    let sets = [("Norris", 11.5), ("Longley", 10.0), ("Wampler1", 8.5), ("Filip", 6.5)];
    for (at, (name, digits)) in sets.into_iter().enumerate() {
        let text = fs::read_to_string(folder.join(format!("{name}.dat"))).unwrap();
        let lines: Vec<Vec<&str>> =
            text.lines().map(|line| line.split_whitespace().collect()).collect();
        let number = |word: &&str| word.parse::<f64>().unwrap();
        let estimates =
            lines[30..60].iter().filter(|words| words.first().is_some_and(|w| w.starts_with('B')));
        let certified: Vec<f64> = estimates.map(|words| number(&words[1])).collect();
        let rows: Vec<Vec<f64>> = lines[60..]
            .iter()
            .filter(|words| !words.is_empty())
            .map(|words| words.iter().map(number).collect())
            .collect();
        let (m, n) = (rows.len(), certified.len());
        // A file with one predictor is a polynomial in it.
        let entry = |row: &[f64], j: usize| {
            if row.len() == 2 || j == 0 { row[1].powf(j as f64) } else { row[j] }
        };
        let a = array::<f64>(&[m, n], (0..m * n).map(|at| entry(&rows[at / n], at % n)));
        let b = array::<f64>(&[m, 1], rows.iter().map(|row| row[0]));
        for context in backends_for(at, 3) {
            let x = read(&context.least_squares(&a, &b).unwrap().matrices);
            let ratios: Vec<f64> =
                x.data().iter().zip(&certified).map(|(x, exact)| x / exact).collect();
            assert_close(
                &ratios,
                &vec![1.0; n],
                0.1_f64.powf(digits),
                &format!("{context:?}: {name}"),
            );
        }
    }
}
