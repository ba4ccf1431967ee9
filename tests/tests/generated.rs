//! The files that are written from the registry. With `MANYMAT_UPDATE=1` these tests rewrite them.

use std::fmt::Write;
use std::path::Path;

use manymat::registry::{Entries, Info, InputKind, OptionInfo, OptionKind, ResultInfo, Value};
use manymat::{Cause, routines};

const NOTICE: &str =
    "Written from the registry by `MANYMAT_UPDATE=1 scripts/test --test generated`.";

#[track_caller]
fn assert_current(file: &str, text: String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
    if std::env::var_os("MANYMAT_UPDATE").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    let found = std::fs::read_to_string(path).unwrap();
    assert!(found.lines().eq(text.lines()), "{file} is stale. {NOTICE}");
}

fn infos() -> impl Iterator<Item = &'static Info> {
    routines::ALL.iter().map(|routine| &routine.info)
}

fn pascal_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn camel_case(name: &str) -> String {
    name[..1].to_owned() + &pascal_case(name)[1..]
}

/// What else a result means, if it is a status that can be positive.
fn positive(info: &Info, result: &ResultInfo) -> &'static str {
    match info.cause.filter(|_| result.name == "status") {
        None => "",
        Some(Cause::Singular) => ", k > 0 if pivot k is zero",
        Some(Cause::Indefinite) => ", k > 0 if pivot k is not positive",
        Some(Cause::NoConvergence) => ", 1 for no convergence",
        Some(Cause::IndefiniteB) => ", k > 0 if pivot k of B is not positive",
        Some(Cause::Domain) => {
            ", 1 for no convergence, 2 if A is not Hermitian, 3 for an eigenvalue outside the function's domain"
        }
        Some(Cause::Weights) => ", 1 for no convergence, 2 for a negative weight",
        Some(other) => panic!("{other:?} needs words"),
    }
}

#[test]
fn the_page_of_routines_is_current() {
    let mut page = format!(
        "<!-- {NOTICE} -->\n\n# Routines\n\n\
        These names serve [the registry](library.md#routines-as-values) as they stand, \
        [the command](command.md) with hyphens, and [the browser package](browser.md) in camel case. \
        In the shapes, … is the batch, and for matrices k = min(m, n). An option's first word is its default. \
        A `status` is 0 for success, −1 for input that is not finite, and −2 for overflow.\n"
    );
    for info in infos() {
        let inputs = Vec::from_iter(info.inputs.iter().map(|input| {
            format!(
                "{}`{}` {}",
                if input.is_optional { "optionally " } else { "" },
                input.name,
                input.kind.shape()
            )
        }));
        write!(
            page,
            "\n## {}\n\n{}. It takes {}.\n\n",
            info.name,
            info.summary,
            inputs.join(if inputs.len() == 2 { " and " } else { ", " })
        )
        .unwrap();
        for &OptionInfo { name, kind, about, .. } in info.options {
            let required = if kind.is_required() { ", required" } else { "" };
            writeln!(page, "- Option `{name}` ({kind}{required}): {about}.").unwrap();
        }
        for result in info.results.iter().filter(|result| !result.is_statistic) {
            let about = match positive(info, result).strip_prefix(", ") {
                Some(positive) => format!(": also {positive}"),
                None if result.name == "status" => String::new(),
                None => format!(": {}", result.about),
            };
            writeln!(page, "- Result `{}` {}{about}.", result.name, result.shape).unwrap();
        }
    }
    assert_current("docs/routines.md", page);
}

#[test]
fn the_packages_dense_routines_are_current() {
    let (types, methods): (String, String) =
        infos().filter(|info| info.is_dense()).map(typescript).unzip();
    let module = format!(
        r#"// {NOTICE}

import type {{ Floats, Input, Output }} from "./array.js";
import type {{ Prepared }} from "./prepared.js";
import type {{ RoutineOptions, Transpose }} from "./routines.js";
{types}
/** The routines on batches of matrices. In their shapes, k = min(m, n). */
export abstract class DenseRoutines {{
  /** @internal */
  protected abstract run<Result>(routine: string, arrays: unknown[], options: unknown): Promise<Result>;
{methods}}}
"#
    );
    assert_current("web-demo/package/src/dense.ts", module);
}

/// A routine's types, and its method. An option that leaves results out is a type parameter.
fn typescript(info: &Info) -> (String, String) {
    let (title, mut types) = (pascal_case(info.name), String::new());
    let values = |kind: OptionKind| match kind {
        OptionKind::Flag => "boolean".into(),
        OptionKind::Number | OptionKind::RequiredNumber | OptionKind::Count => "number".into(),
        OptionKind::Transpose => "Transpose".into(),
        _ => format!("\"{}\"", kind.words().join("\" | \"")),
    };
    // Each with its bound and its default.
    let mut parameters = vec![["Keep", "boolean", "false"].map(String::from)];
    let mut fields = String::new();
    for &OptionInfo { name, kind, about, .. } in info.options {
        let mut own = values(kind);
        if info
            .results
            .iter()
            .any(|result| result.absent_with.is_some_and(|(option, _)| option == name))
        {
            let default = kind.words().first().map_or("false".into(), |word| format!("\"{word}\""));
            if kind != OptionKind::Flag {
                let alias = title.clone() + &pascal_case(name);
                write!(types, "\nexport type {alias} = {own};\n").unwrap();
                own = alias;
            }
            parameters.push([pascal_case(name), own, default]);
            own = pascal_case(name);
        }
        writeln!(
            fields,
            "  /** {about}. */\n  {}{}: {own};",
            camel_case(name),
            if kind.is_required() { "" } else { "?" }
        )
        .unwrap();
    }
    if info.inputs.last().is_some_and(|input| input.kind.takes_vectors()) {
        fields += "  /** B is a batch of vectors, and so is the result. A B of one dimension is a vector anyway. */\n";
        fields += "  vectors?: boolean;\n";
    }
    let list =
        |each: fn(&[String; 3]) -> String| Vec::from_iter(parameters.iter().map(each)).join(", ");
    let names = list(|[name, ..]| name.clone());
    let widest = list(|[name, bound, _]| format!("{name} extends {bound} = {bound}"));
    let defaults = list(|[name, bound, default]| format!("{name} extends {bound} = {default}"));

    let mut options = "RoutineOptions<Keep>".to_owned();
    if !fields.is_empty() {
        write!(
            types,
            "\nexport interface {title}Options<{widest}> extends {options} {{\n{fields}}}\n"
        )
        .unwrap();
        options = format!("{title}Options<{names}>");
    }
    let precision = ", T extends Floats = Float32Array";
    let has_floats = info.results.iter().any(|result| result.entries != Entries::I32);
    let (declared, passed) = if has_floats { (precision, ", T") } else { ("", "") };
    write!(types, "\nexport interface {title}Result<{defaults}{declared}> {{\n").unwrap();
    for result in info.results.iter().filter(|result| !result.is_statistic) {
        let elements = if result.entries == Entries::I32 { "Int32Array" } else { "T" };
        let condition = result.absent_with.map_or(String::new(), |(option, value)| {
            let value = if let Value::Word(word) = value {
                format!("\"{word}\"")
            } else {
                value.to_string()
            };
            format!("{} extends {value} ? undefined : ", pascal_case(option))
        });
        writeln!(
            types,
            "  /** Shape {}. {}{}. */",
            result.shape,
            result.about,
            positive(info, result)
        )
        .unwrap();
        writeln!(types, "  {}: {condition}Output<{elements}, Keep>;", camel_case(result.name))
            .unwrap();
    }
    types += "}\n";

    let (name, mut arguments) = (camel_case(info.name), String::new());
    for input in info.inputs {
        let factors = if (info.name, input.kind) == ("solve", InputKind::Squares) {
            " | Prepared<\"factors\">"
        } else {
            ""
        };
        writeln!(
            arguments,
            "    {}{}: Input<T>{factors},",
            input.name,
            if input.is_optional { "?" } else { "" }
        )
        .unwrap();
    }
    let arrays = Vec::from_iter(info.inputs.iter().map(|input| input.name)).join(", ");
    let optional =
        if info.options.iter().any(|option| option.kind.is_required()) { "" } else { "?" };
    let method = format!(
        "\n  /** {}. */\n  {name}<{defaults}{precision}>(\n{arguments}    options{optional}: {options},\n  ): Promise<{title}Result<{names}{passed}>> {{\n    \
        return this.run(\"{name}\", [{arrays}], options);\n  }}\n",
        info.summary
    );
    (types, method)
}
