// A window on a run's posts. It grows at either end and sheds the other, so the page stays small.
import { accessHasEnded, composerInView, fetchPage, holdingStill, pause } from "./regions.js";

const MAX_POSTS = 400;
const NEAR_END_PX = 40;
const CATCH_UP_REST_MS = 300;

const numberOf = (post) => Number(post?.id.slice(1) ?? 0);

function parsePosts(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return [...template.content.children];
}

export class Timeline {
  constructor(list) {
    this.list = list;
    this.earlier = document.getElementById("earlier");
    this.later = document.getElementById("later");
    this.jump = document.getElementById("jump");
    this.filtered = "filtered" in list.dataset;
    // Every post up to `examined` has been shown or ruled out; `newest` is the last one known to exist.
    this.examined = Number(list.dataset.examined);
    this.newest = Number(list.dataset.newest);
    this.unseen = 0;
    this.loading = false;

    for (const [link, load] of [[this.earlier, () => this.loadEarlier()], [this.later, () => this.loadLater()]]) {
      link.addEventListener("click", (event) => {
        event.preventDefault();
        load();
      });
    }
    this.jump.addEventListener("click", (event) => {
      if (!this.later.hidden) return;
      event.preventDefault();
      this.scrollToEnd();
    });
    addEventListener("scroll", () => this.showJump(), { passive: true });
    if (location.hash === "#latest") this.scrollToEnd();
    this.showJump();
  }

  receive({ posts, html }) {
    if (!posts.length) return;
    const first = numberOf(posts[0]);
    const last = numberOf(posts.at(-1));
    this.newest = Math.max(this.newest, last);
    if (!this.later.hidden || last <= this.examined) return;
    if (!html || this.filtered || this.loading || first > this.examined + 1) this.catchUp();
    else if (this.arrive(parsePosts(html))) this.examined = last;
  }

  /** Adds new posts, unless that would push out what the reader is looking at. */
  arrive(posts) {
    const writing = composerInView();
    const following = writing || (scrollY > 0 && this.endInView());
    const full = !following && this.list.children.length + posts.length > MAX_POSTS;
    if (full) this.later.hidden = false;
    else if (writing) holdingStill(() => this.append(posts));
    else this.unseen += this.append(posts);
    if (following && !writing) this.scrollToEnd();
    this.showJump();
    return !full;
  }

  async catchUp() {
    while (!accessHasEnded() && !this.loading && this.later.hidden && this.examined < this.newest) {
      await this.load("after", this.examined, (posts, page) => {
        if (this.arrive(posts)) this.examined = Number(page.getElementById("timeline").dataset.examined);
      });
      await pause(CATCH_UP_REST_MS);
    }
  }

  async loadLater() {
    await this.load("after", this.examined, (posts, page) => {
      this.append(posts);
      this.examined = Number(page.getElementById("timeline").dataset.examined);
      this.later.hidden = page.getElementById("later").hidden;
    });
    this.catchUp();
  }

  async loadEarlier() {
    await this.load("before", numberOf(this.list.firstElementChild) || this.examined + 1, (posts, page) => {
      holdingStill(() => {
        this.list.prepend(...posts);
        this.earlier.hidden = page.getElementById("earlier").hidden;
      });
      if (this.shed("lastElementChild")) {
        this.examined = numberOf(this.list.lastElementChild);
        this.later.hidden = false;
      }
    });
    this.catchUp();
  }

  async load(side, number, use) {
    if (this.loading) return;
    this.loading = true;
    const url = new URL(location.href);
    for (const name of ["at", "before", "after"]) url.searchParams.delete(name);
    url.searchParams.set(side, number);
    const page = await fetchPage(url);
    this.loading = false;
    if (page) use([...page.getElementById("timeline").children], page);
    this.showJump();
  }

  append(posts) {
    const fresh = posts.filter((post) => numberOf(post) > this.examined);
    this.list.append(...fresh);
    if (this.list.children.length > MAX_POSTS) {
      holdingStill(() => (this.earlier.hidden = !this.shed("firstElementChild")));
    }
    return fresh.length;
  }

  shed(end) {
    const excess = this.list.children.length - MAX_POSTS;
    for (let count = 0; count < excess; count++) this.list[end].remove();
    return excess > 0;
  }

  /** Asks the server for just those posts on show that were withheld, labelled or commented on. */
  refreshHeaders() {
    return { "Posts-Shown": `${numberOf(this.list.firstElementChild)}-${numberOf(this.list.lastElementChild)}` };
  }

  revise(page) {
    const revised = new Map([...page.getElementById("timeline").children].map((post) => [post.id, post]));
    holdingStill(() => {
      for (const post of [...this.list.children]) {
        const fresh = revised.get(post.id);
        if (!fresh) post.querySelector(".post-notes")?.remove();
        else if (fresh.innerHTML !== post.innerHTML) post.replaceChildren(...fresh.childNodes);
      }
    });
  }

  endInView() {
    return this.list.getBoundingClientRect().bottom <= innerHeight + NEAR_END_PX;
  }

  scrollToEnd() {
    const below = this.list.getBoundingClientRect().bottom - innerHeight + NEAR_END_PX;
    if (below > 0) scrollBy(0, below);
  }

  showJump() {
    const atEnd = this.later.hidden && this.endInView();
    if (atEnd) this.unseen = 0;
    const counted = this.unseen > 0 && this.later.hidden;
    this.jump.hidden = atEnd || !(counted || !this.later.hidden || !this.earlier.hidden);
    this.jump.textContent = counted ? `${this.unseen} new post${this.unseen > 1 ? "s" : ""} ↓` : "Jump to latest ↓";
  }
}
