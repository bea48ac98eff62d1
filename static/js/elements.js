/** Make an element with these properties. */
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
