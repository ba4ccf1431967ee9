//! A template with its values, and the device that it is tuned for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};

macro_rules! templates {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../wgsl/", $name)))),*] };
}

/// A line that begins with `#` is a template statement, and `##` begins a template comment.
static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    syntax.line_statement_prefix("#").line_comment_prefix("##").keep_trailing_newline(true);
    environment.set_syntax(syntax.build().expect("the delimiters are distinct"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    let sources = templates![
        "empty.wgsl",
        "jacobi_ring.wgsl",
        "jacobi_serial.wgsl",
        "qr_apply.wgsl",
        "qr_factor.wgsl",
        "qr_triangle.wgsl",
        "reduce_carry.wgsl",
        "reduce_scan.wgsl",
        "reduce_split.wgsl",
        "reduce_walk.wgsl",
        "shared/dense.wgsl",
        "shared/partial.wgsl",
        "shared/rotation.wgsl",
        "shared/run_scan.wgsl",
        "shared/scalar.wgsl",
        "shared/segments.wgsl",
        "shared/staging.wgsl",
        "shared/tile.wgsl",
        "shared/vectors.jinja",
    ];
    for (name, source) in sources {
        environment.add_template(name, source).unwrap_or_else(|error| panic!("{error:#}"));
    }
    environment
});

/// A WGSL scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Scalar {
    F32,
    F64,
    I32,
    U32,
}

impl Scalar {
    /// The size in bytes.
    pub fn size(self) -> u32 {
        if self == Self::F64 { 8 } else { 4 }
    }

    /// How many fit in the 16 bytes that one access to workgroup memory can move.
    pub(crate) fn pack(self) -> u32 {
        16 / self.size()
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        format!("{scalar:?}").to_lowercase().into()
    }
}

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
            .with("scalar", scalar)
            .with("pack", scalar.pack())
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.values.insert(name, value.into());
        self
    }

    /// The template's file name.
    pub fn name(&self) -> &'static str {
        self.template
    }

    /// The WGSL source.
    pub fn render(&self) -> String {
        let values = self.values.iter().map(|(name, value)| (*name, value.clone()));
        let template = TEMPLATES.get_template(self.template).expect("every template is listed");
        template.render(Value::from_pairs(values)).unwrap_or_else(|error| panic!("{error:#}"))
    }
}
