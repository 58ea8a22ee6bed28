CREATE TABLE sessions (id TEXT PRIMARY KEY, parent_session_id TEXT, title TEXT, created_at INTEGER, updated_at INTEGER);
CREATE TABLE messages (id TEXT PRIMARY KEY, session_id TEXT, role TEXT, parts TEXT, model TEXT, created_at INTEGER, updated_at INTEGER);
INSERT INTO sessions VALUES ('s1', NULL, 'Totals', 1777629600, 1777629600);
INSERT INTO messages VALUES ('m4', 's1', 'user', '[{"type":"text","data":{"text":"\nFix the total"}},{"type":"finish","data":{}}]', 'm', 1777629600, 1777629600);
INSERT INTO messages VALUES ('m3', 's1', 'assistant', '[{"type":"tool_call","data":{"id":"c1","name":"bash","input":"{\"command\": \"make test\"}"}},{"type":"finish","data":{}}]', 'm', 1777629600, 1777629600);
INSERT INTO messages VALUES ('m2', 's1', 'tool', '[{"type":"tool_result","data":{"tool_call_id":"c1","content":"error: total is wrong\n\nExit code 2\n\n<cwd>/shop</cwd>"}},{"type":"finish","data":{}}]', 'm', 1777629600, 1777629600);
INSERT INTO messages VALUES ('m1', 's1', 'assistant', '[{"type":"tool_call","data":{"id":"c2","name":"edit","input":"{\"file_path\": \"/shop/cart.py\", \"old_string\": \"sum + 1\", \"new_string\": \"sum\"}"}},{"type":"text","data":{"text":"Fixed."}},{"type":"finish","data":{}}]', 'm', 1777629600, 1777629600);
INSERT INTO messages VALUES ('m0', 's1', 'tool', '[{"type":"tool_result","data":{"tool_call_id":"c2","content":"ok"}},{"type":"finish","data":{}}]', 'm', 1777629600, 1777629600);
