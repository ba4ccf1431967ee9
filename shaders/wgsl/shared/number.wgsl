// A number of the type T that a launch is given, as two words.

fn number() -> T {
    return bitcast<T>({{ "params.low_word" if scalar == "f32" else "(u64(params.high_word) << 32u) | u64(params.low_word)" }});
}
