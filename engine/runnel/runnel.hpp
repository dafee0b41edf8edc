#pragma once

// Everything that an application needs to ask for replies. It includes Asio; a file that makes
// only blocking or plain callback calls compiles faster with <runnel/client/client.hpp>.

#include <runnel/client/async.hpp>
#include <runnel/client/client.hpp>
#include <runnel/client/conversation.hpp>
#include <runnel/client/history_file.hpp>
#include <runnel/client/typed.hpp>
#include <runnel/reply/decoder.hpp>
#include <runnel/reply/parser.hpp>
#include <runnel/reply/snapshot.hpp>
#include <runnel/reply/subscriptions.hpp>
