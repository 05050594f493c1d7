"""A host whose project and app are both called `shop`, as Endcap's own storefront is."""
