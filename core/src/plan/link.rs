//! Joins programs into one, in which they run in turn.

use super::program::{Argument, Binding, Program};

/// Where an argument of one of the parts lies in the whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Argument(usize),
    Scratch(usize),
}

/// Arguments and scratch get the sizes that the parts need of them.
#[derive(Default)]
pub struct Linker {
    pub program: Program,
    /// The buffers that serve each part in turn as its own scratch.
    working: Vec<usize>,
}

impl Linker {
    /// Goes on from a program.
    pub fn of(program: Program) -> Self {
        Self { program, working: Vec::new() }
    }

    pub fn argument(&mut self, name: &'static str, written: bool) -> Place {
        self.program.arguments.push(Argument { name, first: 0, bytes: 0, written });
        Place::Argument(self.program.arguments.len() - 1)
    }

    /// For an array that passes between parts.
    pub fn scratch(&mut self) -> Place {
        Place::Scratch(self.new_buffer())
    }

    /// The same for so many bytes: of the `free` buffers that are large enough the smallest, or else a new one.
    pub fn scratch_among(&mut self, free: &mut Vec<Place>, bytes: u64) -> Place {
        let sizes = free.iter().enumerate().filter_map(|(at, place)| match *place {
            Place::Scratch(buffer) => Some((self.program.scratch[buffer], at)),
            Place::Argument(_) => None,
        });
        match sizes.filter(|&(size, _)| size >= bytes).min() {
            Some((_, at)) => free.swap_remove(at),
            None => self.scratch(),
        }
    }

    fn new_buffer(&mut self) -> usize {
        self.program.scratch.push(16);
        self.program.scratch.len() - 1
    }

    /// Adds a part, with a place for each of its arguments.
    pub fn append(&mut self, part: Program, places: &[Place]) {
        while self.working.len() < part.scratch.len() {
            let buffer = self.new_buffer();
            self.working.push(buffer);
        }
        let Program { arguments, scratch, kernels, launches, .. } = &mut self.program;
        for (&at, &bytes) in self.working.iter().zip(&part.scratch) {
            scratch[at] = scratch[at].max(bytes);
        }
        for (own, &place) in part.arguments.iter().zip(places).filter(|(own, _)| own.bytes > 0) {
            match place {
                Place::Scratch(at) => scratch[at] = scratch[at].max(own.bytes),
                Place::Argument(at) => {
                    let Argument { first, bytes, .. } = &mut arguments[at];
                    *first = if *bytes == 0 { own.first } else { own.first.min(*first) };
                    *bytes = own.bytes.max(*bytes);
                }
            }
        }
        let numbers = Vec::from_iter(part.kernels.into_iter().map(|kernel| {
            kernels.iter().position(|known| *known == kernel).unwrap_or_else(|| {
                kernels.push(kernel);
                kernels.len() - 1
            })
        }));
        for mut launch in part.launches {
            launch.kernel = numbers[launch.kernel];
            for (_, binding) in &mut launch.bindings {
                *binding = match binding.clone() {
                    Binding::Scratch(at, range) => Binding::Scratch(self.working[at], range),
                    Binding::Argument(at, range) => match places[at] {
                        Place::Argument(at) => Binding::Argument(at, range),
                        Place::Scratch(at) => Binding::Scratch(at, range),
                    },
                };
            }
            launches.push(launch);
        }
    }
}
