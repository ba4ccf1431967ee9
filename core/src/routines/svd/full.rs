//! The full SVD. The vectors that the reduced one lacks are the last columns of the Q of those that it has.

use manymat_shaders::blocked::Source;

use crate::routines::prelude::*;
use crate::routines::qr::steps::Reflectors;

/// Makes a square of orthonormal columns, or of rows if they are wide.
#[derive(Clone, Debug)]
struct Complete;

/// Completes those outputs of an SVD that are oblong.
pub fn completed(context: &Context, mut outputs: Named<AnyTensor>) -> Result<Named<AnyTensor>> {
    for name in ["u", "vh"] {
        if let Some(vectors) =
            outputs.get(name).filter(|own| matches!(own.shape(), [.., m, n] if m != n))
        {
            outputs.insert(name, context.call(&Complete, &[vectors])?["square"].clone());
        }
    }
    Ok(outputs)
}

impl Signature for Complete {
    fn operands(&self) -> Vec<Operand> {
        vec![Operand::input("vectors"), Operand::output("square")]
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        Ok(vec![[given[0][0].max(given[0][1]); 2]])
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let is_wide = views["vectors"].rows < views["vectors"].cols;
        let [columns, square] =
            views.of(["vectors", "square"]).map(|view| view.transposed_if(is_wide));
        if columns.is_empty() {
            return planner.copy(Source::Identity, square);
        }
        let (factors, tau) =
            (planner.matrix(columns.rows, columns.cols), planner.matrix(1, columns.cols));
        planner.without_status(|planner, status| planner.qr(columns, factors, tau, status));
        let reflectors = Reflectors { factors, tau, offset: 0 };
        planner.without_status(|planner, status| planner.apply_q(reflectors, None, square, status));
        planner.copy(Source::Plain(columns), square.cols(0..columns.cols));
    }
}

impl Dense for Complete {
    fn lapack_name(&self) -> &'static str {
        "full SVD"
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let long = inputs[0].rows.max(inputs[0].cols);
        Work::by_member(inputs, (2 * long).saturating_mul(inputs[0].rows * inputs[0].cols), long)
    }

    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        use crate::cpu::unit_vectors;
        let (a, [m, n]) = (inputs[0], inputs[0].shape());
        let long = m.max(n);
        let mut outputs = for_members::<T, 1>(a.batch, m * n, [long * long], |index| {
            let as_rows = |own: Matrix<T::Wide>| if m > n { own.transposed() } else { own };
            let known = as_rows(matrix::<T>(a, index)?).entries;
            let (mut factors, mut entries) = (known.clone(), unit_vectors(long, long));
            let taus = T::Wide::qr(&mut factors, long, m.min(n));
            T::Wide::reflect(&factors, long, &taus, false, &mut entries[m * n..]);
            entries[..m * n].copy_from_slice(&known);
            Some([as_rows(Matrix { rows: long, cols: long, entries }).entries].into())
        })?;
        outputs.pop();
        Ok(outputs)
    }
}
