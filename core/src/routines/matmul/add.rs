//! A product and a sum at once: α·A·B + β·C.

use super::Gemm;
use crate::MatmulOptions;
#[cfg(feature = "cpu")]
use crate::backend::Primitive;
use crate::routines::prelude::*;

#[derive(Clone, Debug)]
pub struct GemmAdd(MatmulOptions);

impl GemmAdd {
    fn of(call: &Call) -> Self {
        let factors = ["alpha", "beta"].map(|name| call.number(name).unwrap_or(1.0));
        Self(MatmulOptions { factors, transposes: Gemm::of(call).0 })
    }

    fn product(&self) -> Gemm {
        Gemm(self.0.transposes)
    }

    fn reads_c(&self) -> bool {
        self.0.factors[1] != 0.0
    }

    fn call(&self, context: &Context, inputs: &[&AnyTensor]) -> Result<Named<AnyTensor>> {
        let dtype = inputs[0].dtype().real();
        for (name, factor) in ["alpha", "beta"].into_iter().zip(self.0.factors) {
            let (least, most) = dtype.range();
            let is_normal = factor == 0.0 || (least..=most).contains(&factor.abs());
            ensure!(is_normal, Input, "{name} must be 0 or a normal {dtype}, not {factor:e}");
        }
        // As in numpy, a C of fewer axes is a row or a single number.
        let ones = [1, 1].into_iter().skip(inputs[2].shape().len());
        let c =
            inputs[2].reshaped(Vec::from_iter(ones.chain(inputs[2].shape().iter().copied())))?;
        context.call(self, &[inputs[0], inputs[1], &c])
    }

    /// α·A·B and β·C, from one member's matrices as they are stored.
    #[cfg(feature = "cpu")]
    fn terms<F: Field>(&self, inputs: &[Matrix<F>]) -> [Matrix<F>; 2] {
        let ([a, b], c) =
            ([0, 1].map(|at| inputs[at].clone().used(self.0.transposes[at])), &inputs[2]);
        let ([alpha, beta], product) = (self.0.factors, a.times(&b));
        let addend =
            |i, j| if self.reads_c() { c[[i % c.rows, j % c.cols]] * beta } else { F::ZERO };
        [
            Matrix::from_fn(a.rows, b.cols, |i, j| product[[i, j]] * alpha),
            Matrix::from_fn(a.rows, b.cols, addend),
        ]
    }
}

impl Signature for GemmAdd {
    fn operands(&self) -> Vec<Operand> {
        let inputs = ["a", "b", "c"].map(|name| Operand::input(name).shared());
        [&inputs[..], &[Operand::output("d"), Operand::STATUS]].concat()
    }

    fn shapes(&self, given: &[[usize; 2]]) -> Result<Vec<[usize; 2]>> {
        let (shapes, [rows, cols]) = (self.product().shapes(given)?, given[2]);
        let [m, n] = shapes[0];
        ensure!(
            (rows == m || rows == 1) && (cols == n || cols == 1),
            Input,
            "the product is {m}×{n}, to which a C of {rows}×{cols} does not broadcast"
        );
        Ok(shapes)
    }

    fn plan(&self, planner: &mut Planner, views: &Named<View>) {
        let [mut c, d, status] = views.of(["c", "d", "status"]);
        c.strides[1] *= i32::from(c.rows == d.rows);
        c.strides[2] *= i32::from(c.cols == d.cols);
        let c = self.reads_c().then_some(View { rows: d.rows, cols: d.cols, ..c });
        planner.gemm(self.product().used(views), Some((self.0.factors, c)), d, status);
    }
}

impl Dense for GemmAdd {
    fn lapack_name(&self) -> &'static str {
        "matmul_add"
    }

    #[cfg(feature = "cpu")]
    fn work_without_kernel(&self, inputs: &[Matrices]) -> Work {
        let entries = inputs.iter().map(|input| input.len() as f64).sum();
        self.product().work(&inputs[..2]) + Work::pass(inputs[0].dtype, entries)
    }

    /// The product comes from its own kernel, and one pass adds C.
    #[cfg(feature = "cpu")]
    fn cpu<T: Scalar>(&self, inputs: &[Matrices]) -> Result<Vec<Data>> {
        use crate::backend::elements;
        use crate::cpu::{from_fn, member};
        use crate::data::status::{NON_FINITE, OVERFLOW};

        let (batch, c, [alpha, beta]) = (batch_of(inputs), inputs[2], self.0.factors);
        let [m, n] = self.product().shapes(&[inputs[0].shape(), inputs[1].shape()])?[0];
        let (count, len) = (batch_of(&inputs[..2]), m * n);
        let made = match inputs[0].rows * inputs[0].cols * len {
            0 => {
                vec![from_fn(count * len, &|_| T::narrow(T::Wide::ZERO))?, from_fn(count, &|_| 0)?]
            }
            _ => self.product().on_cpu(&inputs[..2])?,
        };
        let product = Matrices::new(&made[0], T::DTYPE, count, [m, n]);
        let is_finite =
            |entries: &[T]| entries.iter().all(|x| crate::judge::member::all_finite(&[x.widen()]));
        let is_bad = from_fn(batch, &|index| {
            let of_c = self.reads_c() && len > 0 && !is_finite(member(c, index));
            u8::from(of_c || elements::<i32>(&made[1])[index % count] == NON_FINITE)
        })?;
        let is_bad = elements::<u8>(&is_bad);
        let d = from_fn(batch * len, &|at| {
            let (index, i, j) = (at / len, at % len / n, at % n);
            let scaled = member::<T>(product, index)[at % len].widen() * alpha;
            T::narrow(match is_bad[index] {
                1 => T::Wide::NAN,
                _ if self.reads_c() => {
                    scaled + member::<T>(c, index)[i % c.rows * c.cols + j % c.cols].widen() * beta
                }
                _ => scaled,
            })
        })?;
        let status = from_fn(batch, &|index| match is_bad[index] {
            1 => NON_FINITE,
            _ if is_finite(&elements(&d)[index * len..][..len]) => 0,
            _ => OVERFLOW,
        })?;
        Ok(vec![d, status])
    }
}

impl Declaration for GemmAdd {
    const INFO: Info = Info {
        name: "matmul_add",
        summary: "Multiply each A by its B, and add its C, of which one row or column serves all",
        inputs: &[
            InputKind::Matrices.named("a"),
            InputKind::RightFactors.named("b"),
            InputKind::Addends.named("c"),
        ],
        options: &[
            OptionKind::Number.named("alpha", "The factor α of the product, 1 by default"),
            OptionKind::Number
                .named("beta", "The factor β of C, 1 by default; with 0, C's entries are not read"),
            OptionKind::Transpose.named("transpose_a", "Use the transpose of A"),
            OptionKind::Transpose.named("transpose_b", "Use the transpose of B"),
        ],
        results: &[ResultInfo::new("d", "(…, m, p)", "α·A·B + β·C"), ResultInfo::STATUS],
        cause: None,
    };

    fn run(context: &Context, call: &Call, inputs: &[&AnyTensor]) -> Result<Vec<AnyTensor>> {
        Ok(Self::of(call).call(context, inputs)?.into_values())
    }
}

#[cfg(feature = "cpu")]
impl Checked for GemmAdd {
    /// ‖D − α·A·B − β·C‖ / ((k + 1)·(|α|·‖A‖·‖B‖ + ‖β·C‖)·ε), for the inner size k.
    fn ratios<T: Scalar>(
        call: &Call,
        inputs: &[&Array<T>],
        results: &Results,
    ) -> Result<Vec<Ratios>> {
        let own = Self::of(call);
        call.ratios_by_member(inputs, results, |inputs, found| {
            let [a, b] = [0, 1].map(|at| inputs[at].clone().used(own.0.transposes[at]));
            let [product, addend] = own.terms(inputs);
            let size =
                own.0.factors[0].abs() * a.norm() * b.norm() + addend.norm() + least_norm::<T>();
            let error = found.matrix::<T>("d").minus(&product).minus(&addend).norm();
            Ratios::of_residual(ratio(error, size * unit::<T>(a.cols + 1)))
        })
    }

    fn judge<T: Scalar>(call: &Call, member: &Member<T>, judge: &mut Judge) {
        let (own, mut inputs) = (Self::of(call), member.inputs.clone());
        let sizes = [
            inputs[0].norm() * inputs[1].norm(),
            own.terms(&inputs).iter().map(Matrix::norm).sum(),
        ];
        inputs.truncate(2 + usize::from(own.reads_c()));
        let sides = member.sides.each_ref().map(|side| Found { ..*side });
        let read = Member::<T> { inputs, sides, cause: None, reference: Default::default() };
        read.judge_each(judge, |status| {
            status == -2 && sizes.iter().any(|&size| size > T::DTYPE.range().1 / 2.0)
        });
    }
}

impl Context {
    /// α·A·B + β·C, in one pass. The batches broadcast, and so do the rows and the columns of C.
    ///
    /// ```
    /// use manymat::{Array, Context, MatmulOptions};
    ///
    /// let context = Context::gpu_blocking()?;
    /// let h = Array::new([1, 2], vec![1.0_f32, 2.0])?;
    /// let (x, z) = (Array::new([2, 1], vec![3.0, 4.0])?, Array::new([1, 1], vec![12.0])?);
    /// let residual = context.matmul_add(&h, &x, &z, &MatmulOptions::new().alpha(-1.0))?;
    /// assert_eq!(residual.matrices.read_blocking()?.data(), [1.0]);
    /// # Ok::<(), manymat::Error>(())
    /// ```
    #[doc(alias = "gemm", alias = "addmm", alias = "baddbmm")]
    pub fn matmul_add<'a, 'b, 'c, T: Scalar>(
        &self,
        a: impl Into<Input<'a, T>>,
        b: impl Into<Input<'b, T>>,
        c: impl Into<Input<'c, T>>,
        options: &MatmulOptions,
    ) -> Result<MatrixResult<T>> {
        let inputs = [self.upload(a)?, self.upload(b)?, self.upload(c)?];
        GemmAdd(*options)
            .call(self, &inputs.each_ref().map(|input| &input.0))
            .map(MatrixResult::new)
    }
}
