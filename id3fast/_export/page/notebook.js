// Replaces a notebook's picture of a tree with its page, in a frame that can't reach the notebook.
(name, page) => {
  for (const holder of document.getElementsByClassName(name)) {
    const frame = document.createElement("iframe");
    frame.setAttribute("sandbox", "allow-scripts");
    frame.title = "The tree";
    frame.style.cssText = "width:100%;height:640px;border:0;background:#fff";
    frame.srcdoc = page;
    holder.replaceChildren(frame);
  }
};
