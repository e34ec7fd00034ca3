#include "config/toml.h"

#define TOML_HEADER_ONLY 1
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct leaf {
    std::string key;
    const toml::node *node;
};

void collect(std::vector<leaf> &leaves, const toml::table &table, const std::string &prefix) {
    for (const auto &[name, node] : table) {
        const std::string key = prefix + std::string(name.str());
        if (const toml::table *inner = node.as_table(); inner && !inner->empty())
            collect(leaves, *inner, key + ".");
        else if (node.is_array_of_tables())
            for (size_t i = 0; i < node.as_array()->size(); i++)
                collect(leaves, *node.as_array()->at(i).as_table(), key + "[" + std::to_string(i) + "].");
        else
            leaves.push_back({key, &node});
    }
}

std::string text_of(const toml::node &node) {
    if (const auto *string = node.as_string()) return string->get();
    if (const auto *integer = node.as_integer()) return std::to_string(integer->get());
    std::ostringstream text;
    text << toml::node_view<const toml::node>(node);
    return text.str();
}

cuzk_status visit_leaf(const leaf &found, cuzk_toml_visit_fn visit, void *context) {
    const unsigned line = found.node->source().begin.line;
    const toml::array *list = found.node->as_array();
    std::vector<std::string> texts;
    if (list)
        std::transform(list->begin(), list->end(), std::back_inserter(texts), text_of);
    else
        texts.push_back(text_of(*found.node));
    std::vector<const char *> values;
    for (const std::string &text : texts) {
        if (text.find('\0') != std::string::npos)
            return CUZK_FAIL(CUZK_ERR_INPUT, "line %u: %s: the value has a zero byte", line, found.key.c_str());
        values.push_back(text.c_str());
    }
    const cuzk_toml_entry entry = {found.key.c_str(), line,          list != nullptr,
                                   values.data(),     values.size(), found.node->is_table()};
    return visit(context, &entry);
}

} // namespace

cuzk_status cuzk_toml_parse(const char *text, size_t length, cuzk_toml_visit_fn visit, void *context) {
    try {
        const toml::table root = toml::parse(std::string_view(text, length));
        std::vector<leaf> leaves;
        collect(leaves, root, "");
        std::sort(leaves.begin(), leaves.end(),
                  [](const leaf &a, const leaf &b) { return a.node->source().begin < b.node->source().begin; });
        for (const leaf &found : leaves)
            CUZK_TRY(visit_leaf(found, visit, context));
        return CUZK_OK;
    } catch (const toml::parse_error &error) {
        return CUZK_FAIL(CUZK_ERR_INPUT, "line %u, column %u: %s", error.source().begin.line,
                         error.source().begin.column, error.what());
    } catch (const std::exception &) {
        return CUZK_OUT_OF_MEMORY();
    }
}
