//! A figure and its frames as JSON. `painter.js` has the types.

use serde_json::{Value, json};

use super::Figure;
use super::key::ink_on;
use super::sheet::{BASELINE, BORDER, BORDER_OPACITY, Ink, Mark, Text};
use super::svg::{css, short};

impl Figure {
    pub fn json(&self) -> Value {
        let (sheet, cells, canvas) = (&self.sheet, &self.sheet.cells, &self.canvas);
        let (mut texts, mut boxes) = (Vec::new(), Vec::new());
        for mark in &sheet.marks {
            match mark {
                Mark::Text(text) => texts.push(text_json(text)),
                Mark::Box { at, size, colors } => {
                    let colors: Vec<String> = colors.iter().copied().map(css).collect();
                    boxes.push(json!({ "at": at, "size": size, "colors": colors }));
                }
            }
        }
        let first = canvas.corner.map(|n| n + self.origin);
        json!({
            "title": sheet.title,
            "width": sheet.size[0],
            "height": sheet.size[1],
            "zoom": sheet.zoom,
            "colors": self.colors.iter().copied().map(css).collect::<Vec<_>>(),
            "inks": self.colors.iter().map(|&color| css(ink_on(color))).collect::<Vec<_>>(),
            "border": { "color": css(BORDER), "opacity": BORDER_OPACITY, "width": sheet.line() },
            "cells": {
                "layers": cells.layers,
                "rows": cells.rows,
                "cols": cells.cols,
                "width": cells.scale,
                "height": cells.heights()[0],
                "pitch": cells.heights()[1],
                "outline": cells.outline(),
                "isFirstRowShifted": cells.is_first_row_shifted,
                "hasBorders": cells.has_borders,
                "label": cells.label_size.map(|size| json!({ "size": size, "drop": BASELINE * size })),
                "first": first[usize::from(!self.is_3d)..],
                "stride": canvas.stride,
            },
            "boxes": boxes,
            "texts": texts,
            "caption": sheet.caption.as_ref().map(text_json),
        })
    }
}

#[cfg(feature = "playground")]
impl super::Frame {
    pub fn json(&self) -> Value {
        json!({ "caption": self.caption, "shades": self.shades, "labels": self.labels })
    }
}

fn text_json(Text { at, anchor, size, ink, text }: &Text) -> Value {
    let ink = match *ink {
        Ink::Strong => "strong".into(),
        Ink::Faint => "faint".into(),
        Ink::Fixed(color) => css(color),
    };
    json!({ "at": at.map(short), "anchor": anchor.name(), "size": short(*size), "ink": ink, "text": text })
}
