//! Shows terminals inside a person's own terminal. [`Screen`] takes that terminal over and restores
//! it, [`Pane`] draws a frame, and [`Event`] is the person's input. It depends on no product.

mod canvas;
mod cells;
mod event;
mod links;
mod pane;
mod screen;
mod selection;

pub use canvas::Canvas;
pub use event::Event;
pub use links::Links;
pub use pane::Pane;
pub use screen::Screen;
pub use selection::Selection;
