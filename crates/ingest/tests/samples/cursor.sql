CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', 'made-up-token');
INSERT INTO cursorDiskKV VALUES ('composerData:s1', '{"name":"Totals","createdAt":1777629600000,"speculativeSummarizationEncryptionKey":"made-up-token","workspaceIdentifier":{"uri":{"fsPath":"/shop"}},"fullConversationHeadersOnly":[{"bubbleId":"b9"},{"bubbleId":"b8"},{"bubbleId":"b7"},{"bubbleId":"b6"}]}');
INSERT INTO cursorDiskKV VALUES ('bubbleId:s1:b9', '{"bubbleId":"b9","type":1,"text":"Fix the total"}');
INSERT INTO cursorDiskKV VALUES ('bubbleId:s1:b8', '{"bubbleId":"b8","type":2,"toolFormerData":{"name":"run_terminal_cmd","toolCallId":"c1","status":"completed","rawArgs":"{\"command\": \"make test\"}","result":"{\"output\": \"error: total is wrong\", \"exitCodeV2\": 2}"}}');
INSERT INTO cursorDiskKV VALUES ('bubbleId:s1:b7', '{"bubbleId":"b7","type":2,"toolFormerData":{"name":"edit_file_v2","toolCallId":"c2","status":"completed","params":"{\"relativeWorkspacePath\": \"/shop/cart.py\"}","result":"{\"diff\": {\"chunks\": [{\"diffString\": \"- sum + 1\\n+ sum\"}]}}"}}');
INSERT INTO cursorDiskKV VALUES ('bubbleId:s1:b6', '{"bubbleId":"b6","type":2,"text":"Fixed."}');
