//! Boxes one below the other, joined as a file tree is. That fits any width, and no label can meet
//! another.

use super::font::Font;
use super::shape::{Drawing, GRID, INK, MUTED, Position, Rect, colour};
use crate::findings::chart::DiagramBox;
use plotters::style::RGBColor;

const WIDEST_INDENT: f64 = 44.0;
/// From the left edge of a box to the lines that enter and leave it.
const INSET: f64 = 18.0;
const PADDING: f64 = 9.0;
const ARROWHEAD: f64 = 8.0;

/// Returns where it ends.
pub fn draw(
    boxes: &[DiagramBox],
    (left, mut top): Position,
    width: f64,
    drawing: &mut Drawing,
) -> f64 {
    let depths = depths(boxes);
    let deepest = depths.iter().copied().max().unwrap_or(0);
    let indent = WIDEST_INDENT.min(0.4 * width / deepest.max(1) as f64);
    let mut drawn: Vec<Rect> = Vec::new();

    for (own, depth) in boxes.iter().zip(depths) {
        let edge = left + indent * depth as f64;
        let stem = edge + INSET;
        let room = left + width - edge;

        let mut turns = Vec::new();
        for arrow in own.arrows.iter().filter(|arrow| arrow.from < drawn.len()) {
            top += PADDING;
            turns.push((arrow, top + Font::SMALL.line_height() / 2.0));
            let at = (stem + PADDING, top);
            let ink = marked_or(arrow.is_marked, MUTED);
            top = drawing.paragraph(&arrow.text, Font::SMALL, ink, at, room - INSET - PADDING);
        }
        top += if turns.is_empty() {
            0.0
        } else {
            PADDING + ARROWHEAD / 2.0
        };

        for (arrow, turn) in turns {
            let from = drawn[arrow.from];
            let lane = from.left + INSET;
            let ink = marked_or(arrow.is_marked, MUTED);
            let base = top - ARROWHEAD;
            drawing.line(
                vec![
                    (lane, from.bottom),
                    (lane, turn),
                    (stem, turn),
                    (stem, base),
                ],
                ink,
                1.5,
            );
            let half = ARROWHEAD / 2.0;
            drawing.area(
                vec![(stem - half, base), (stem + half, base), (stem, top)],
                ink,
                1.0,
            );
        }

        drawn.push(draw_box(own, (edge, top), room, drawing));
        top = drawn[drawn.len() - 1].bottom;
    }
    top
}

fn draw_box(own: &DiagramBox, (left, top): Position, width: f64, drawing: &mut Drawing) -> Rect {
    let beneath_the_text = drawing.shapes.len();
    let inner = width - 2.0 * PADDING;
    let ink = marked_or(own.is_marked, INK);
    let below_label = drawing.paragraph(
        &own.label,
        Font::TITLE,
        ink,
        (left + PADDING, top + PADDING),
        inner,
    );
    let bottom = drawing.paragraph(
        &own.text,
        Font::LABEL,
        INK,
        (left + PADDING, below_label),
        inner,
    );

    let rect = Rect::sized((left, top), width, bottom + PADDING - top);
    let opacity = if own.is_marked { 0.14 } else { 0.5 };
    drawing.area(rect.corners(), marked_or(own.is_marked, GRID), opacity);
    drawing.shapes[beneath_the_text..].rotate_right(1);
    rect
}

fn marked_or(is_marked: bool, usual: RGBColor) -> RGBColor {
    if is_marked { colour(1) } else { usual }
}

/// A box stands to the right of every line that passes it, and of any box that branches to it.
fn depths(boxes: &[DiagramBox]) -> Vec<usize> {
    let mut ends = vec![Vec::new(); boxes.len()];
    for (place, own) in boxes.iter().enumerate() {
        let arrows = own.arrows.iter().filter(|arrow| arrow.from < place);
        arrows.for_each(|arrow| ends[arrow.from].push(place));
    }

    let mut depths: Vec<usize> = Vec::new();
    for place in 0..boxes.len() {
        let reaching = depths
            .iter()
            .zip(&ends)
            .filter(|(_, ends)| ends.last() >= Some(&place));
        let beside = reaching.map(|(depth, ends)| depth + usize::from(ends[..] != [place]));
        depths.push(beside.max().unwrap_or(0));
    }
    depths
}
