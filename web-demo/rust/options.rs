//! A call's options, taken one by one. One that nothing takes is an error.

use js_sys::Object;
use wasm_bindgen::prelude::*;

use crate::error::{Result, error};
use crate::js;

pub struct Options<'a> {
    pub routine: &'a str,
    object: JsValue,
    known: Vec<String>,
}

impl<'a> Options<'a> {
    pub fn new(routine: &'a str, options: JsValue) -> Result<Self> {
        if !options.is_undefined() && (!options.is_object() || options.is_array()) {
            let options = js::describe(&options);
            return Err(error!(Input, "the options of {routine} must be an object, not {options}"));
        }
        Ok(Self { routine, object: options, known: Vec::new() })
    }

    pub fn get(&mut self, name: &str) -> Option<JsValue> {
        self.known.push(name.into());
        Some(js::get(&self.object, name)).filter(|value| !value.is_undefined())
    }

    pub fn parsed<T>(
        &mut self,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&JsValue) -> Option<T>,
    ) -> Result<Option<T>> {
        let parsed = self.get(name).map(|value| {
            parse(&value).ok_or_else(|| {
                error!(Input, "the option {name} must be {expected}, not {}", js::describe(&value))
            })
        });
        parsed.transpose()
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        Ok(self.parsed(name, "true or false", JsValue::as_bool)?.unwrap_or(false))
    }

    /// As the registry's word.
    pub fn transpose(&mut self, name: &str) -> Result<Option<&'static str>> {
        self.parsed(name, "true, false or \"conjugate\"", |value| match value.as_bool() {
            Some(flag) => Some(if flag { "yes" } else { "no" }),
            None => (value == "conjugate").then_some("conjugate"),
        })
    }

    pub fn number(&mut self, name: &str) -> Result<Option<f64>> {
        self.parsed(name, "a number", JsValue::as_f64)
    }

    pub fn count(&mut self, name: &str) -> Result<Option<u32>> {
        self.parsed(name, "a whole number from 0 on", |value| js::count(value.as_f64()?))
    }

    pub fn choice(&mut self, name: &str, words: &[&'static str]) -> Result<Option<&'static str>> {
        let expected = format!("one of \"{}\"", words.join("\", \""));
        self.parsed(name, &expected, |value| words.iter().copied().find(|word| value == word))
    }

    pub fn finish(self) -> Result<()> {
        let Self { routine, object, known } = self;
        let keys = object.is_object().then(|| Object::keys(object.unchecked_ref::<Object>()));
        match keys.into_iter().flatten().find(|key| !known.iter().any(|name| key == name)) {
            None => Ok(()),
            Some(key) => {
                let (key, known) = (js::describe(&key), known.join(", "));
                Err(error!(Input, "{routine} has no option {key}; it has {known}"))
            }
        }
    }
}
