// A plain link such as /turn/ID is sent without the cookie. A browser that has signed in knows where the cookie works.
const base = localStorage.getItem("recall-base");
if (base && !location.pathname.startsWith("/s/")) {
  location.replace(base + location.pathname + location.search + location.hash);
}
