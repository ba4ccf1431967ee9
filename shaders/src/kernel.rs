//! A template with its values, and the device that it is tuned for.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Rest;
use minijinja::{AutoEscape, Environment, Error, UndefinedBehavior, Value};

use crate::{Class, real};

/// The name and the text of every file under `wgsl/`.
pub const SOURCES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The parameters of `shared/factors.wgsl`.
pub(crate) const FACTORS: [&str; 4] = ["alpha_low", "alpha_high", "beta_low", "beta_high"];

static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| Templates::edited(|_, text| text.into()));

/// What renders kernels. A line that begins with `#` is a template statement, and `##` begins a
/// template comment.
pub struct Templates(Environment<'static>);

impl Templates {
    /// The templates as `edit` makes them from each of [`SOURCES`]. Tests so trace rendered lines.
    pub fn edited(edit: impl Fn(&'static str, &'static str) -> Cow<'static, str>) -> Self {
        let mut environment = Environment::new();
        let mut syntax = SyntaxConfig::builder();
        syntax.line_statement_prefix("#").line_comment_prefix("##").keep_trailing_newline(true);
        environment.set_syntax(syntax.build().expect("the delimiters are distinct"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.add_function("each", each);
        environment
            .add_function("unroll", |statement, loops| Ok(each(statement, loops)?.join("\n")));
        for &(name, text) in SOURCES {
            (environment.add_template_owned(name, edit(name, text)))
                .unwrap_or_else(|error| panic!("{error:#}"));
        }
        Self(environment)
    }

    /// A kernel's WGSL source.
    pub fn render(&self, kernel: &Kernel) -> String {
        let values = kernel.values.iter().map(|(name, value)| (*name, value.clone()));
        let template = self.0.get_template(kernel.template).expect("every template is listed");
        let source = template.render(Value::from_pairs(values));
        let mut source = source.unwrap_or_else(|error| panic!("{error:#}"));
        let registers = kernel.values.get("most_registers");
        source.extend(registers.map(|most| format!("const {MOST_REGISTERS} = {most}u;\n")));
        if kernel.is_complex() { source } else { real::with_operators(&source) }
    }
}

/// For templates: `pattern` for every combination of the `loops`, with the outermost one's value for `{0}`,
/// the next one's for `{1}`, and so on. A loop is a list or a count, so `each("a{0}_{1}", [3], 2)` is
/// `["a3_0", "a3_1"]`. `unroll` gives the same as lines.
fn each(pattern: String, loops: Rest<Value>) -> Result<Vec<String>, Error> {
    let mut texts = vec![pattern];
    for (depth, values) in loops.iter().enumerate() {
        let values: Vec<String> = match values.as_usize() {
            Some(count) => (0..count).map(|value| value.to_string()).collect(),
            None => values.try_iter()?.map(|value| value.to_string()).collect(),
        };
        let mark = &format!("{{{depth}}}");
        let unrolled = texts.iter().flat_map(|text| values.iter().map(|x| text.replace(mark, x)));
        texts = unrolled.collect();
    }
    Ok(texts)
}

/// The type of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Scalar {
    F32,
    F64,
    C64,
    C128,
    I32,
    U32,
}

impl Scalar {
    /// The size in bytes.
    pub fn size(self) -> u32 {
        match self {
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::C64 => 8,
            Self::C128 => 16,
        }
    }

    /// The type of its parts.
    #[must_use]
    pub fn real(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            real => real,
        }
    }

    /// Whether it has two parts.
    pub fn is_complex(self) -> bool {
        self != self.real()
    }

    /// The type of complex numbers with these parts.
    #[must_use]
    pub fn complex(self) -> Self {
        if self.real() == Self::F32 { Self::C64 } else { Self::C128 }
    }

    /// The low and the high word of a real number, as `shared/number.wgsl` reads them.
    pub fn words_of(self, number: f64) -> [u32; 2] {
        match self.real() {
            Self::F32 => [(number as f32).to_bits(), 0],
            _ => [number.to_bits() as u32, (number.to_bits() >> 32) as u32],
        }
    }

    /// The parameters of `shared/factors.wgsl`, for α and β.
    pub fn words_of_factors(self, factors: [f64; 2]) -> [u32; 4] {
        let [[a, b], [c, d]] = factors.map(|factor| self.words_of(factor));
        [a, b, c, d]
    }

    /// The one of `choices` for entries of 4, 8 or 16 bytes.
    pub(crate) fn by_size<T: Copy>(self, choices: [T; 3]) -> T {
        choices[self.size() as usize / 8]
    }

    /// How many make a vector that one access moves: 16 bytes of real entries, or one complex entry.
    pub(crate) fn pack(self) -> u32 {
        if self.is_complex() { 1 } else { 16 / self.size() }
    }
}

/// The WGSL type.
impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        let part = format!("{:?}", scalar.real()).to_lowercase();
        if scalar.is_complex() { format!("vec2<{part}>") } else { part }.into()
    }
}

/// The constant of a kernel that has the registers which a lane may take, so that more workgroups run at once.
pub const MOST_REGISTERS: &str = "MOST_REGISTERS";

/// The size of subgroup that kernels are written for.
pub const SUBGROUP: u32 = 32;

/// What kernels must fit into.
#[derive(Clone, Debug)]
pub struct Target {
    /// The most lanes in a workgroup; at least 128.
    pub lanes: u32,
    /// The most bytes of workgroup memory; at least 16 KiB.
    pub workgroup_bytes: u32,
    /// Values that overrule the tuning table's, by name: for tuning sweeps and tests.
    pub knobs: BTreeMap<String, u32>,
}

impl Target {
    /// Whether the adapter runs on the CPU. It takes many seconds to compile a kernel that holds long
    /// sides in registers or has many barriers in its source, so it gets neither.
    pub(crate) fn is_software(&self) -> bool {
        self.knob("software", false) != 0
    }

    /// Whether it runs through CUDA, where a multiprocessor has 228 KiB of workgroup memory and not 48. Far
    /// larger matrices then gain from a lane each, which stages them there.
    pub(crate) fn is_cuda(&self) -> bool {
        self.knob("cuda", false) != 0
    }

    /// Whether kernels may use subgroups. A workgroup then has as few as hold its lanes, of [`SUBGROUP`] lanes each.
    pub(crate) fn has_subgroups(&self) -> bool {
        self.knob("subgroups", false) != 0
    }

    /// Its class, if that has a row of its own.
    pub(crate) fn class(&self) -> Option<Class> {
        let number = self.knob("class", 0_u32);
        Class::ALL.into_iter().find(|&class| class as u32 == number)
    }

    /// The knob's value if it is set, and otherwise the table's.
    pub(crate) fn knob(&self, name: &str, tuned: impl Into<u32>) -> u32 {
        self.knobs.get(name).copied().unwrap_or(tuned.into())
    }
}

/// One variant of one template. Equal kernels render to equal WGSL, with the entry point `main`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    template: &'static str,
    values: BTreeMap<&'static str, Value>,
}

impl Kernel {
    pub(crate) fn new(template: &'static str, scalar: Scalar) -> Self {
        Self { template, values: BTreeMap::new() }
            .with("scalar", scalar.real())
            .with("complex", scalar.is_complex())
            .with("pack", scalar.pack())
    }

    /// Whether its entries are complex.
    pub fn is_complex(&self) -> bool {
        self.values["complex"].is_true()
    }

    /// What one multiplication of its entries costs, in those of f32. Most GPUs have few units for f64.
    pub fn cost(&self) -> u64 {
        let of_part = if self.values["scalar"].as_str() == Some("f64") { 8 } else { 1 };
        if self.is_complex() { 4 * of_part } else { of_part }
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.values.insert(name, value.into());
        self
    }

    /// As [`with`](Self::with), unless it has that value already.
    pub(crate) fn or_with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.values.entry(name).or_insert_with(|| value.into());
        self
    }

    /// Holds a lane to so many registers, unless that is 0, where the compiler can be told.
    pub(crate) fn within(self, target: &Target, registers: u32) -> Self {
        if target.is_cuda() && registers > 0 {
            self.with("most_registers", registers)
        } else {
            self
        }
    }

    /// Records the tuning table's answer, for [`tuning`](Self::tuning).
    pub(crate) fn tuned(self, answer: impl Debug) -> Self {
        self.with("tuned", format!("{answer:?}"))
    }

    /// The template's file name.
    pub fn name(&self) -> &'static str {
        self.template
    }

    /// The lanes of a workgroup.
    pub fn size(&self) -> u32 {
        u32::try_from(self.values["size"].clone()).expect("every kernel has a size")
    }

    /// The WGSL source.
    pub fn render(&self) -> String {
        TEMPLATES.render(self)
    }

    /// All that the tuning table and the target decided about it, in words. The race checker's
    /// cases must reach every answer that this can give.
    pub fn tuning(&self) -> String {
        let decided = ["scalar", "size", "members", "tuned"].into_iter();
        let decided =
            decided.filter_map(|name| Some(format!(", {name} {}", self.values.get(name)?)));
        let field = if self.is_complex() { ", complex" } else { "" };
        format!("{}{field}{}", self.template, decided.collect::<String>())
    }
}
