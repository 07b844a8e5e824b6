//! A form beside its preview.

use egui::{CentralPanel, Frame, Margin, Panel, Rangef, ScrollArea, Ui};

/// The left side of a page, which takes `share` of its width as far as `widths` allows.
pub fn left_side<R>(
    ui: &mut Ui,
    name: &str,
    share: f32,
    widths: impl Into<Rangef>,
    content: impl FnOnce(&mut Ui) -> R,
) -> R {
    let frame = Frame::new().inner_margin(Margin { right: 12, ..Margin::ZERO });
    let width = widths.into().clamp(ui.available_width() * share);
    Panel::left(name).resizable(false).exact_size(width).frame(frame).show(ui, content).inner
}

/// The rest of the page, beside a [`left_side`].
pub fn right_side<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    CentralPanel::no_frame()
        .frame(Frame::new().inner_margin(Margin { left: 16, ..Margin::ZERO }))
        .show(ui, content)
        .inner
}

/// The bar of Back and Next, which stays in its place below both sides.
pub fn foot<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    Panel::bottom("foot").frame(Frame::new().inner_margin([0, 8])).show(ui, content).inner
}

/// Fills the room that there is, and scrolls if `content` needs more.
pub fn scrolled<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    ScrollArea::vertical().auto_shrink(false).show(ui, content).inner
}
