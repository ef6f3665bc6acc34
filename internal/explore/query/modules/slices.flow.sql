-- The slices that flows lead to from each of some slices, with the one before each on the way.
CREATE PERFETTO MACRO _slice_following_flow(source_table TableOrSubquery) RETURNS TableOrSubquery AS (
  WITH RECURSIVE walk(root_node_id, node_id, came_from) AS (
    SELECT id, id, NULL FROM $source_table WHERE id IN (SELECT slice_out FROM flow)
    UNION SELECT walk.root_node_id, f.slice_in, f.slice_out FROM walk, flow AS f WHERE f.slice_out = walk.node_id
  )
  SELECT root_node_id, node_id, iif(node_id = root_node_id, NULL, min(came_from)) AS parent_node_id FROM walk GROUP BY 1, 2
);
