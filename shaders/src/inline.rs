//! Turns a kernel of one lane into a function for someone else's shader: its buffers and its workgroup memory become
//! private, its barriers go, and its names get a prefix.

use std::collections::BTreeSet;

use crate::Kernel;

/// What only an entry point with several lanes needs.
const OF_ENTRY_POINTS: [&str; 5] = [
    "@compute @workgroup_size(SIZE)",
    "@builtin(workgroup_id) ",
    "@builtin(local_invocation_index) ",
    "workgroupBarrier();",
    "storageBarrier();",
];

/// A kernel as declarations without bindings.
#[derive(Debug)]
pub struct Inlined {
    /// They need `enable wgpu_f64` if the kernel is of f64.
    pub declarations: String,
    /// The buffers that it uses.
    pub buffers: Vec<PrivateBuffer>,
    prefix: String,
    /// How many parameters follow `zero`.
    numbers: usize,
}

/// The private array in the place of a binding.
#[derive(Debug)]
pub struct PrivateBuffer {
    /// The binding's number.
    pub binding: u32,
    /// The array's name.
    pub name: String,
    /// The type of its elements: a scalar, or a vector of them.
    pub element: String,
    /// The scalars in an element.
    pub width: u32,
    /// The elements.
    pub len: u32,
    /// Whether the kernel may write it.
    pub written: bool,
}

impl Inlined {
    /// The statements that run it with these words of parameters. `zero` is an expression that the compiler cannot
    /// tell to be 0.
    pub fn call(&self, words: &[u32], zero: &str) -> String {
        let Self { prefix, numbers, .. } = self;
        let word = |at: usize| format!("{}u", words.get(at).unwrap_or(&0));
        let [low, high] =
            [0, 4].map(|first| Vec::from_iter((first..first + 4).map(word)).join(", "));
        let numbers = String::from_iter((10..10 + numbers).map(|at| format!(", {}", word(at))));
        format!(
            "    {prefix}params = {prefix}Params(array(vec4({low}), vec4({high})), {}, {zero}{numbers});\n    \
             {prefix}main(vec3(0u), 0u);\n",
            word(8)
        )
    }
}

impl Kernel {
    /// For a [dense kernel](crate::DenseKernel) of one lane. `bytes` gives the size of each binding.
    pub fn inlined(&self, prefix: &str, bytes: impl Fn(u32) -> u32) -> Inlined {
        assert_eq!(self.size(), 1, "{} has several lanes", self.name());
        let rendered = self.render();
        let lines = rendered.lines().map(|line| line.split("//").next().unwrap_or_default());
        let code = Vec::from_iter(lines.filter(|line| !line.starts_with("enable "))).join("\n");
        let code = OF_ENTRY_POINTS.iter().fold(code, |code, text| code.replace(text, ""));
        let code = code.replace("var<workgroup>", "var<private>");
        let all = declarations(&code);
        let used = reached_from("main", &all);

        let (mut source, mut buffers, mut numbers) = (String::new(), Vec::new(), 0);
        for text in all.into_iter().filter(|text| used.contains(declared(text))) {
            let name = declared(text);
            let text = match text
                .strip_prefix("@group(0) @binding(")
                .and_then(|rest| rest.split_once(')'))
            {
                None => text.to_owned(),
                Some(("0", _)) => "var<private> params: Params;".into(),
                Some((binding, rest)) => {
                    let binding = binding.parse().expect("it is a number");
                    let buffer = PrivateBuffer::new(
                        format!("{prefix}{name}"),
                        rest,
                        binding,
                        bytes(binding),
                    );
                    let text =
                        format!("var<private> {name}: array<{}, {}>;", buffer.element, buffer.len);
                    buffers.push(buffer);
                    text
                }
            };
            if name == "Params" {
                numbers = text.matches(':').count() - ["starts", "count", "zero"].len();
            }
            for line in
                prefixed(&text, &used, prefix).lines().filter(|line| !line.trim().is_empty())
            {
                source.extend([line.trim_end(), "\n"]);
            }
        }
        Inlined { declarations: source, buffers, prefix: prefix.into(), numbers }
    }
}

impl PrivateBuffer {
    /// From the `declaration` of a storage buffer.
    fn new(name: String, declaration: &str, binding: u32, bytes: u32) -> Self {
        let (_, element) = declaration.split_once("array<").expect("a buffer is an array");
        let element = element.strip_suffix(">;").expect("that ends its declaration");
        let width =
            element.strip_prefix("vec").map_or(1, |rest| u32::from(rest.as_bytes()[0] - b'0'));
        let len = bytes.div_ceil(width * if element.contains("f64") { 8 } else { 4 });
        Self {
            binding,
            name,
            element: element.into(),
            width,
            len,
            written: declaration.contains("read_write"),
        }
    }

    /// The expression for each of its scalars.
    pub fn scalars(&self) -> Vec<String> {
        let scalar = |at: u32| match self.width {
            1 => format!("{}[{at}]", self.name),
            width => format!("{}[{}][{}]", self.name, at / width, at % width),
        };
        (0..self.len * self.width).map(scalar).collect()
    }
}

/// Those at the top level of a module without comments.
fn declarations(code: &str) -> Vec<&str> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, mark) in code.match_indices(['{', '}', ';']) {
        depth += i32::from(mark == "{") - i32::from(mark == "}");
        if depth == 0 {
            found.push(code[start..=at].trim());
            start = at + 1;
        }
    }
    found
}

/// Each name, keyword or number, with its place.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let all = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    all.filter(|word| !word.is_empty())
        .map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// The name that a declaration gives.
fn declared(text: &str) -> &str {
    let head = text.split(['=', ':', '{']).next().unwrap_or_default();
    let head =
        if head.starts_with("fn ") { head.split('(').next().unwrap_or_default() } else { head };
    words(head).last().expect("it has a name").1
}

/// The words of a declaration that may stand for another, which the members of structures do not.
fn mentions(text: &str) -> impl Iterator<Item = (usize, &str)> {
    words(text).filter(move |&(at, word)| {
        let is_declared_member =
            text.starts_with("struct ") && text[at + word.len()..].starts_with(':');
        !text[..at].ends_with('.') && !is_declared_member
    })
}

fn reached_from<'a>(first: &'a str, all: &[&'a str]) -> BTreeSet<&'a str> {
    let (mut open, mut reached) = (vec![first], BTreeSet::new());
    let by_name =
        std::collections::BTreeMap::from_iter(all.iter().map(|&text| (declared(text), text)));
    while let Some(name) = open.pop() {
        if let Some(text) = by_name.get(name).filter(|_| !reached.contains(name)) {
            reached.insert(name);
            open.extend(mentions(text).map(|(_, word)| word));
        }
    }
    reached
}

/// A local name that hides one of `names` gets the prefix too, and so hides it still.
fn prefixed(text: &str, names: &BTreeSet<&str>, prefix: &str) -> String {
    let (mut written, mut end) = (String::new(), 0);
    for (at, _) in mentions(text).filter(|(_, word)| names.contains(word)) {
        written.extend([&text[end..at], prefix]);
        end = at;
    }
    written + &text[end..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_main_reaches_is_prefixed_but_for_members() {
        let all = declarations(
            "struct S { x: T, }\nalias T = f32;\nfn idle() {}\nconst x = 1.5;\nfn main(s: S) { { _ = s.x * x; } }",
        );
        let used = reached_from("main", &all);
        assert_eq!(used, ["S", "T", "main", "x"].into());
        assert_eq!(prefixed(all[0], &used, "p_"), "struct p_S { x: p_T, }");
        assert_eq!(prefixed(all[4], &used, "p_"), "fn p_main(s: p_S) { { _ = s.x * p_x; } }");
    }
}
