//! Cuts a page's list into pages.

use recall_store::Page;

use crate::{
    page_data::{Paged, Paging},
    route::Viewing,
};

/// The page that the route asks for.
pub fn page_asked(viewing: &Viewing, page_size: usize) -> Page {
    Page::new(viewing.skip.unwrap_or(0).min(u32::MAX as usize), page_size)
}

/// `items` are those of `page`.
pub fn paged<T>(items: impl IntoIterator<Item = T>, page: Page, total: usize) -> Paged<T> {
    Paged { items: items.into_iter().collect(), paging: Paging { skipped: page.offset, page_size: page.limit, total } }
}

pub fn page_of<T, View>(all: Vec<T>, page: Page, view: impl FnMut(T) -> View) -> Paged<View> {
    let total = all.len();
    paged(all.into_iter().skip(page.offset).take(page.limit).map(view), page, total)
}
