//! Draws the speed-ups as an SVG bar chart.

use crate::compare::Row;
use crate::workload::CPU;

const WIDTH: f64 = 830.0;
const LEFT: f64 = 250.0;
const RIGHT: f64 = 690.0;
const TOP: f64 = 64.0;
const PITCH: f64 = 22.0;

/// One bar a case, on a logarithmic axis from 1. Where the vendor ran, only its cases are drawn.
pub fn svg(rows: &[Row], device: &str) -> String {
    let rows = Vec::from_iter(rows.iter().filter(|row| row.copy.is_some()));
    let speed_up = |row: &Row| row.peer.unwrap_or(row.ours) / row.ours;
    let vendor = rows.iter().any(|row| row.peer_name != CPU);
    let rows: Vec<&Row> = rows.into_iter().filter(|row| (row.peer_name != CPU) == vendor).collect();
    let decades = rows.iter().map(|row| speed_up(row).log10());
    let (low, high) = decades.fold((0.0_f64, 1.0_f64), |(low, high), d| (low.min(d), high.max(d)));
    let x = |speed_up: f64| LEFT + (speed_up.log10() - low) / (high - low) * (RIGHT - LEFT);
    let bottom = TOP + PITCH * rows.len() as f64;
    let text = |x: f64, y: f64, anchor: &str, words: &str| {
        let words = words.replace('&', "&amp;").replace('<', "&lt;");
        format!("<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{words}</text>\n")
    };

    let height = bottom + 36.0;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {height}' width='{WIDTH}' \
         font-family='sans-serif' font-size='13' fill='#1f2328'>\n<rect width='{WIDTH}' height='{height}' fill='#fff'/>\n"
    );
    let peer = if vendor { "NVIDIA's libraries" } else { "its CPU back end" };
    let title = text(16.0, 26.0, "start", &format!("manymat's speed-up over {peer}, on {device}"));
    svg += &format!("<g font-size='16' font-weight='bold'>{title}</g>");
    svg += &text(16.0, 46.0, "start", "Data on the device, medians; the axis is logarithmic");
    for tick in [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 300.0, 1000.0] {
        if (LEFT..=RIGHT).contains(&x(tick)) {
            svg += &format!("<path d='M{:.1} {TOP}V{bottom}' stroke='#d0d7de'/>\n", x(tick));
            svg += &text(x(tick), bottom + 18.0, "middle", &format!("{tick}×"));
        }
    }
    for (index, row) in rows.iter().enumerate() {
        let (y, speed_up) = (TOP + PITCH * index as f64, speed_up(row));
        let (start, end) = (x(speed_up.min(1.0)), x(speed_up.max(1.0)));
        let colour = match row.case.split(['/', '-']).next() {
            Some("syevj" | "eigh" | "svd") => "#d97706",
            Some("potrf" | "getrf" | "getrs") => "#059669",
            Some("csrmm") => "#7c3aed",
            _ => "#2563eb",
        };
        let (top, length) = (y + 3.0, end - start);
        svg += &format!(
            "<rect x='{start:.1}' y='{top}' width='{length:.1}' height='16' fill='{colour}'/>\n"
        );
        svg += &text(LEFT - 10.0, y + 15.5, "end", &row.case);
        svg +=
            &text(end + 6.0, y + 15.5, "start", &format!("{speed_up:.1}×  ({:.0} µs)", row.ours));
    }
    svg + "</svg>\n"
}
