// Spares the browser work on each answer of the server, through the hook that `create_app` gives Dash.
// Dash finds `atlas.Markup` here, and `atlas.Graph` and `atlas.AgGrid` in drawing.js.
(() => {
  const make = React.createElement;

  // Dash looks at every component at every step of every callback. No callback can reach an element
  // without an id, so all of those become one component, with the others as its children.
  const PLAIN = /^(A|B|Bdi|Br|Button|Code|D[dlt]|Details|Div|Em|Figure|H[1-4r]|Header|Label|Li|Main|Nav|[OU]l|Option|P|Section|Small|Span|Strong|Summary|Table|T(body|d|h|head|r))$/;
  const isPlain = ({ namespace, type, props }) =>
    namespace === "dash_html_components" && PLAIN.test(type) && !props.id && !props.formAction;

  function merged(content) {
    const children = [];
    let plain = 0;
    const part = (node) => {
      if (Array.isArray(node)) return node.map(part);
      if (!node?.namespace) return node;
      if (!isPlain(node)) return { child: children.push(lightened(node)) - 1 };
      const { children: inner, ...props } = node.props;
      if (props.href) props.href = dash_clientside.clean_url(props.href);
      plain++;
      return { tag: node.type.toLowerCase(), props, inner: part(inner) };
    };
    const parts = part(content);
    return plain || children.length ? { namespace: "atlas", type: "Markup", props: { parts, children } } : content;
  }

  function lightened(node) {
    if (node.props.children) node.props.children = merged(node.props.children);
    return ["Graph", "AgGrid"].includes(node.type) ? { ...node, namespace: "atlas" } : node;
  }

  atlas.lighten = (_asked, answer) => {
    for (const props of Object.values(answer ?? {})) if (props.children) props.children = merged(props.children);
  };

  atlas.Markup = ({ parts, children }) => {
    const others = [].concat(children);
    const all = (inner) => [].concat(inner ?? []).map(one);
    const one = (part) => (part?.tag ? make(part.tag, part.props, ...all(part.inner)) : (others[part?.child] ?? part));
    return make(React.Fragment, null, ...all(parts));
  };
})();
