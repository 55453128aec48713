# Interface strings. Keep each {placeholder} as it is.

# The language itself
language_name: 中文
direction: ltr

# On every page
skip: 跳到正文
navigation: 目录导航
theme: 切换浅色或深色主题
preview: 预览版
preview_note: 使用临时密钥签名，并非发布者的正式密钥。
claims: 收录不代表可用，安装不代表授权，声明不代表已核实。
signer: 签名者
publisher_says: 发布者（自述）：
publisher_contact: 联系方式：
json_index: JSON 索引
repository: 代码仓库
built_with: 由 skillchop 生成
untranslated: 未翻译
untranslated_note: 本文暂无中文译文，以下为原文。
not_declared: 未声明
none: 无
"yes": 是
"no": 否
copy: 复制
copy_done: 已复制
copy_failed: 已选中，请手动复制
not_found: 该地址下没有页面。
moved: 该条目已更名
moved_to_plugin: 该合集已并入同名插件的页面

# Kinds of entry
kind_skill: 技能
kind_plugin: 插件
plural_plugin: 插件
about_plugin: 由宿主一并加载的技能、子智能体、命令、钩子和服务。
kind_tool: 工具
kind_method: 方法
kind_dataset: 数据集
plural_skill: 技能
plural_tool: 工具
plural_method: 方法
plural_dataset: 数据集
about_skill: 智能体执行任务时加载的说明和脚本。
about_tool: 输入、输出和副作用都有明确约定的程序。
about_method: 研究问题、前提假设，以及用来实现它的技能。
about_dataset: 可以通过技能获取的数据。
kind_collection: 合集
plural_collection: 合集
about_collection: 按主题归组的条目，一条命令即可安装合集中的全部技能。
featured: 精选
collections_all: 全部
collections_other: 其他
collections_of_plugins: 由插件的技能组成的合集，见相应插件的页面。
in_collections: 所属合集：
in_plugin: 所属插件：
in_plugin_more: "。该插件还包含 {parts}，单独安装本技能不会装上这些。"
collection_author: 作者：{author}
collection_install_note: 安装下列全部技能：校验签名和每个文件，并在安装前列出各技能的能力。
collection_needs_note: 合集中的技能依赖这些技能，因此会一并安装。
not_published: 此合集来自一个插件。该插件的以下部分未在此发布，也不会被安装：
needs: 依赖
needed_by: 被依赖
needs_note: skillchop 会随本技能一并安装。
list_comma: 、
counted: "{count} {noun}"
one_skills: 个技能
many_skills: 个技能
one_tools: 个工具
many_tools: 个工具
one_methods: 个方法
many_methods: 个方法
one_datasets: 个数据集
many_datasets: 个数据集
one_agents: 个子智能体
many_agents: 个子智能体
one_commands: 个命令
many_commands: 个命令
one_hooks: 个钩子
many_hooks: 个钩子
one_mcp_servers: 个 MCP 服务器
many_mcp_servers: 个 MCP 服务器
one_lsp_servers: 个 LSP 服务器
many_lsp_servers: 个 LSP 服务器
one_plugins: 个插件
many_plugins: 个插件
one_workflows: 个工作流
many_workflows: 个工作流
one_output_styles: 种输出风格
many_output_styles: 种输出风格
one_themes: 个主题
many_themes: 个主题
one_monitors: 个监视器
many_monitors: 个监视器
one_programs: 个程序
many_programs: 个程序
one_settings_files: 个设置文件
many_settings_files: 个设置文件
linked_skill: 相关技能
linked_tool: 相关工具
linked_method: 相关方法
linked_dataset: 相关数据集

# Home and lists
default_description: 带签名的智能体技能目录。安装之前，先看清每个技能能做什么。
about: 简介
last_changed: 最近更新
latest_releases: 最新发布
see_all: 查看全部 {count} 项
empty: 暂无条目。
pages: 分页
previous: 上一页
next: 下一页

# Search
search: 搜索目录
search_title: 搜索
search_close: 关闭
search_loading: 正在加载…
search_retry: 重试
search_failed: 搜索数据加载失败。
search_count: 找到 {count} 项
search_count_cut: 找到 {count} 项，已显示 {shown} 项
search_nothing: 没有找到结果，请换个说法或减少筛选条件。
search_languages: 本目录的内容以{languages}编写。
search_translated: 按译词匹配：{pairs}
search_collection: 合集：{title}
search_everything: 查看全部
power_no_shell: 无脚本和 Shell 权限
search_more: 显示更多
filters: 筛选
filter_these: 筛选与排序
facet_kind: 类型
facet_category: 分类
facet_status: 状态
facet_power: 能力
facet_collection: 合集
facet_reviewed: 已通过审核
facet_license: 许可证
facet_language: 语言
facet_all: 显示全部 {count} 项
facet_remove: 移除筛选条件：{filter}
facet_clear: 清除筛选
sort_by: 排序
sort_relevance: 相关度
sort_name: 名称
sort_released: 最近发布

# Statuses
status_unreleased: 未正式发布
status_released: 已发布
status_yanked: 已撤回
status_retired: 已下架
status_implemented: 已实现
status_template: 模板
status_reference: 仅供参考
status_registered: 已注册
status_catalogued: 仅收录

# Installing
install: 安装
host: 宿主
scope: 范围
scope_user: 当前用户
scope_project: 当前项目
route: 安装方式
as_plugin: 作为插件安装
plugin_note: 需要 npm。宿主只校验摘要，不校验发布者的签名；更新即使带来新的能力，也不会被拦下。
plugin_manage: 更新、卸载
by_hand: 手动安装
skillchop_note: 校验签名和每个文件，并在安装前列出该技能的能力。
about_trust: 关于签名者
about_skillchop: 获取 skillchop；更新与卸载
then_sh: 然后在同一个 POSIX shell 中执行指南里的步骤。
then_powershell: 然后在同一个 PowerShell 中执行指南里的步骤。
npx_note: 需要 Node 22.20 或更高版本。只校验摘要，不校验签名，且不保留文件的可执行权限。
uvx_note: 只需安装 uv。它会运行发布者指定的 skillchop，由后者校验签名。
login_needed: 本站需要登录，下面的命令也需要登录凭据。
preview_not_for_project: skillchop 不会把预览版装进项目，因为项目的锁文件不记录临时密钥。如需试用，请改为给当前用户安装。
powershell_note: 以下步骤适用于 PowerShell 7（如在 Windows 上），只校验包的摘要；签名的校验方法见包内的 BUNDLE-INFO/INSTALL_ZH.md。
by_hand_note: 以下步骤适用于 POSIX shell，只校验包的摘要；签名的校验方法见包内的 BUNDLE-INFO/INSTALL_ZH.md。
manage: 启用、停用、卸载
enable: 启用
disable: 停用
uninstall: 卸载
replace_address: 请把 CATALOG_URL 替换为本站地址。
other_hosts: 其他宿主和范围的取值
download: 下载技能包
unreleased_note: 尚未正式发布，可能随时变动或移除

# A plugin. On its page, a string that ends in _of_plugin takes the place of the one without.
starts: 自动启动
starts_nothing: 未发现会自动启动的内容。
works_in: 适用宿主
works_whole: 可使用完整插件
works_by_marketplace: 通过本站的插件市场可使用
works_colon: ：
works_other_hosts: 其他宿主
works_only_skills: 只能使用其中的技能
works_not: 无法使用，因为该插件不含技能
host_gets_skills: 对这个宿主，此命令只安装插件中的技能。
host_gets_nothing: 该插件不含技能，此命令不会给这个宿主安装任何内容。请选择 Claude Code。
by_hand_other_host: 只有 Claude Code 会加载手动安装的插件。这个宿主请改用 skillchop 安装。
only_skills: 只安装技能
only_skills_note: 只安装以下技能，不含插件的其他部分：
or_with_npx: 也可以不用 skillchop，但不会校验签名：
component_skill: 技能
component_command: 命令
component_agent: 子智能体
component_workflow: 工作流
component_output_style: 输出风格
component_theme: 主题
component_hook: 钩子
component_mcp_server: MCP 服务器
component_lsp_server: 语言服务器
component_monitor: 后台监视器
component_program: 程序
component_settings_file: 设置
as_plugin_of_plugin: 通过插件市场
skillchop_note_of_plugin: 校验签名和每个文件，并在安装前列出该插件的能力。
download_of_plugin: 下载插件包
needs_note_of_plugin: skillchop 会随本插件一并安装。
powers_note_of_plugin: 根据文件内容得出，并非安全结论。插件中的文字仍可能要求智能体执行任何操作。
acts_on_attachment_of_plugin: "调用相应的技能或命令时，{hosts} 会把你的这些文件发送给模型。"
acts_on_inline_command_of_plugin: "调用相应的技能或命令时，{hosts} 会运行以下命令及其用到的文件。"
acts_on_prose_of_plugin: "{hosts} 会把这段文字误当作命令，并在调用相应的技能或命令时执行。"
license_conflict_of_plugin: 这是插件声明的许可证，但安装包里附带的是另一份：
bundle_lacks_of_plugin: 此插件需要以下文件，但安装包里没有：
cost_on_use_of_plugin: 全部调用时加载
files_need_script_of_plugin: 在线查看文件需要 JavaScript 和 Web 服务器。全部文件都在插件包中。
retired_note_of_plugin: 该插件已下架，已发布的版本见下文。

# Powers
powers: 它能做什么
no_powers: 未发现脚本、钩子或预授权工具。
powers_not_found: 未发现脚本或钩子
powers_note: 根据文件内容得出，并非安全结论。技能正文仍可能要求智能体执行任何操作。
power_allowed_tool: 预授权工具
power_hook: 钩子
power_inline_command: 内联命令或文件
power_script: 脚本
power_mcp_server: MCP 服务器
power_nested_skill: 嵌套技能
power_agent_tool: 智能体可用的工具
power_hook_module: 钩子模块
power_lsp_server: 语言服务器
power_monitor: 后台监视器
power_program: 加入 PATH 的程序
power_workflow: 工作流
power_settings: 宿主设置
power_packages: 安装依赖包
power_plugin_part: 插件的其他部分
power_prose: 被误当作命令的文字
acts_and: " 和 "
acts_on_allowed_tool: "{hosts} 会允许它直接使用以下工具，不再询问。"
acts_on_attachment: "调用技能时，{hosts} 会把你的这些文件发送给模型。"
acts_on_hook: "{hosts} 会自动运行以下钩子及其用到的文件，不会询问。"
acts_on_inline_command: "调用技能时，{hosts} 会运行以下命令及其用到的文件。"
acts_on_mcp_server: "{hosts} 可以启动或连接以下服务器，并运行其用到的文件。"
acts_on_agent_tool: "{hosts} 可以把任务交给以下智能体，它们可以申请使用所列工具。"
acts_on_hook_module: "{hosts} 会加载以下代码，它可以改写工具调用。"
acts_on_lsp_server: "{hosts} 会自动启动以下语言服务器并运行其用到的文件，不会询问。"
acts_on_monitor: "{hosts} 会在后台运行以下命令及其用到的文件，不会询问。"
acts_on_program: "{hosts} 会把以下程序加入其 Shell 的 PATH，它们还可能运行其用到的文件。"
acts_on_workflow: "{hosts} 可以运行以下工作流，由它们启动智能体。"
acts_on_settings: "{hosts} 会在每个会话中应用以下设置。"
acts_on_packages: "{hosts} 可能会下载并安装以下文件列出的依赖包。"
acts_on_plugin_part: "{hosts} 可能会加载插件的以下部分，skillchop 无法判断其作用。"
acts_on_plugin: "{hosts} 会在每个会话中把该目录作为插件加载，包含以下组件。"
acts_on_prose: "{hosts} 会把这段文字误当作命令，并在调用技能时执行。"
power_writes: 写入文件
power_network: 访问网络
power_authentication: 需要认证
power_requirement: 运行依赖

# Documents and files
contents: 本页目录
supporting: 配套文档
plain_text: 纯文本
stale_translation: 原文在此译文最后一次修改之后有更新，译文可能已过时。
read_original: 阅读原文
hidden_comments: 源文件含有注释，本页不显示，但智能体会读到。
too_large: 文档过大，无法在此显示，请通过上方链接查看纯文本。
diagram_too_large: 图表过大，未绘制。
diagram_unreadable: 无法解析图表源码，未绘制。
diagram_no_extra: 构建本站时未安装图表支持。
files: 文件
file: 文件
size: 大小
documents_left_out: 其中有 {count} 篇文档没有单独的页面。
license_conflict: 这是技能声明的许可证，但安装包里附带的是另一份：
license_inherited: 仓库的许可证文件
license_see: 见 {path}
bundle_lacks: 此技能的正文需要以下文件，但安装包里没有：
bundle_lacks_more: 另有 {count} 个
refusal_reserved_name: Claude Code 不会加载使用此名称的技能：
refusal_tag_in_description: claude.ai 和 Skills API 不接受含标签的描述：
refusal_unknown_keys: claude.ai 和 Skills API 不接受这些 frontmatter 字段：
refusal_reserved_word: claude.ai 和 Skills API 不接受含有此保留词的名称：
refusal_many_files: claude.ai 最多接受 200 个文件（含许可证），此技能的文件数为：
refusal_large_skill: claude.ai 和 Skills API 要求技能的总大小小于：
refusal_several_skill_files: 上传的技能只能有一个 SKILL.md，而此技能有：
refusal_nested_zip: claude.ai 不接受内含 zip 文件的技能：
refusal_large_file: OpenAI API 不接受超过 25 MB 的文件：
refusal_long_compatibility: 严格遵循 Agent Skills 规范的宿主会拒绝此技能，compatibility 字段超过了字符数上限：
refusal_nested_metadata: 严格遵循 Agent Skills 规范的宿主不接受非文本的 metadata：
scripts_missing: 正文提到但包内没有的脚本：
also_declared: 其他声明

# 文件与变更查看器
read_files: 查看文件
upload: 生成用于上传的 zip
upload_to_all: 用于 claude.ai、Skills API 和 OpenAI API。
upload_to_claude: 用于 claude.ai 和 Skills API。
upload_note: zip 按其文档的要求打包，未经实际上传验证；不含签名，也不会自动更新。
upload_refused: 因此不提供用于上传到 claude.ai 等服务的 zip。
upload_failed: 无法生成 zip。请通过 Web 服务器访问本页，并检查网络连接。
compare_with: 与 {version} 对比
files_need_script: 在线查看文件需要 JavaScript 和 Web 服务器。全部文件都在技能包中。
viewer_files: 文件
viewer_all_files: 全部文件
viewer_changes: 变更
viewer_version: 版本
viewer_unreleased: 未发布
viewer_download: 下载安装包（{size}）
viewer_save: 保存
viewer_loading: 正在加载安装包…
viewer_checked: 内容由浏览器直接从安装包中读取，并已与本目录记录的 SHA-256 摘要核对。签名会在用 skillchop 安装时校验。
viewer_line: 第 {number} 行
viewer_one_line: 1 行
viewer_lines: "{count} 行"
viewer_more_lines: 还有 {count} 行
viewer_unchanged_lines: "{count} 行未改动"
viewer_more_files: 还有 {count} 个文件有改动
viewer_has_power: 此文件带来某项能力
viewer_image: 图片
viewer_empty: 这是一个空文件。
viewer_binary: 这不是文本文件，请保存后查看。
viewer_too_large: 文件过大，无法显示，请保存后查看。
viewer_unseen: 此文件含有不可见字符或会改变文字顺序的字符，已逐个以码位标出。
viewer_not_utf8: 部分字节不是有效的 UTF-8，显示为 �。请保存文件后查看。
viewer_changes_between: 从 {before} 到 {after}
viewer_first_release: "{version}，首个版本"
viewer_all_new: "{version} 的全部内容（此前的版本均已撤回）"
viewer_added: 新增
viewer_removed: 删除
viewer_open_file: 查看文件
viewer_no_newline: 无换行符
viewer_not_compared: 此文件不是文本或过大，无法对比。
viewer_same_text: 字节有变化，但可显示的文本相同。
viewer_yanked: 版本 {version} 已撤回。
viewer_yanked_choice: "{version}（已撤回）"
viewer_purged: 版本 {version} 的安装包已被删除。
viewer_no_version: 没有 {version} 版本。
viewer_no_file: 此版本中没有这个文件：{name}
viewer_digest_differs: 本站上的安装包与其摘要不符，因此不显示其中任何内容。请勿安装，并告知发布者。
viewer_not_a_bundle: 本站上的这个文件不是有效的安装包，因此不显示其中任何内容。
viewer_failed: 安装包加载失败（{reason}）。
viewer_retry: 重试

# 技能的上下文开销
cost: 估算 token 数
cost_always: 常驻上下文
cost_on_use: 调用时加载
cost_explained: 宿主会把每个技能的名称和描述常驻在模型的上下文中，调用技能时再加载 SKILL.md 的正文。其他文件只有被智能体读取时才占用上下文，未计算在内。
cost_of_plugins: 插件的数字是其全部技能、命令和子智能体之和，因此第二个数字相当于每项各用一次的开销。钩子和服务器带来的内容未计算在内。
cost_method: 这些数字是估算值，由单词、数字、标点和汉字的数量加权得出，权重按 o200k_base 分词器拟合。其他模型的实际用量可能高出不少。

# 订阅源
feed: 订阅新版本
feed_title: "{catalog}的新版本"

# Versions and provenance
versions: 版本
get_version: 安装或下载此版本
draft: 草稿。
draft_note: 此页显示的是工作区中的内容，正式发布前，用户不会收到这些改动。
retired_note: 该技能已下架，已发布的版本见下文。
yanked_note: 版本 {version} 已撤回。
offered_instead: 下方命令安装的是 {version}。
purged: 其技能包已删除。
files_added: 新增文件
files_changed: 修改文件
files_removed: 删除文件
powers_added: 新增能力
powers_removed: 移除能力
provenance: 溯源信息
citation: 引用此版本
origin: 来源
origin_here: 本目录
first_use: 从本站复制签名者 ID 属于“首次使用即信任”。如需确认，请通过其他渠道向发布者核对。
state_uncommitted: 含有未提交的修改
state_not_in_git: 未纳入 git 管理
state_unknown_in_shallow_clone: 未知（由浅克隆构建）

# Tools
effects: 副作用
effects_note: 以下为作者的声明，未经实际运行。
tool_disabled: 该工具未启用，仅供参考。
inputs: 输入
outputs: 输出
name: 名称
type: 类型
binding: 传参方式
binding_positional: 第 {value} 个位置参数
binding_option: 选项
binding_env: 环境变量
meaning: 说明
required: 必需
no_fields: Schema 未列出字段。
requirements: 运行条件
adapter_reviewed: （维护者声明已审查当前的代码和契约）
adapter_unreviewed: （未审查）
effect_read: 只读
effect_view: 改变视图
effect_draft: 生成草稿
effect_submit: 提交变更
effect_irreversible: 不可撤销
role_input_file: 输入文件
role_output_file: 输出文件
role_output_directory: 输出目录
role_configuration_file: 配置文件
run: 运行
run_note: 批准之前不会运行任何代码。批准后它以你的权限运行，没有沙箱隔离。
run_install: 安装技能 {skill}，工具的代码在其中。
run_checkout: 它的代码不在技能包中，请在本目录代码仓库的本地副本里执行以下命令。
check_note: 检查本机是否满足条件。这一步不会运行该工具。
run_approve: 审阅代码后批准。代码或契约一旦变化，需要重新批准。
run_run: 把下方的输入写成 JSON 对象，存为 task.json，然后运行。
whole_value: 整体
type_string: 文本
type_integer: 整数
type_number: 数值
type_boolean: 布尔值
type_object: 对象
type_array: 列表
type_array_of: 列表（{type}）
type_null: 空值
type_or: 或
list_separator: 、
rule_separator: ；
rule_const: 固定为 {value}
rule_enum: 可选值：{value}
rule_minimum: 不小于 {value}
rule_exclusiveMinimum: 大于 {value}
rule_maximum: 不大于 {value}
rule_exclusiveMaximum: 小于 {value}
rule_multipleOf: 须为 {value} 的倍数
rule_minLength: 至少 {value} 个字符
rule_maxLength: 最多 {value} 个字符
rule_pattern: 须匹配 {value}
rule_format: 格式：{value}
rule_minItems: 至少 {value} 项
rule_maxItems: 最多 {value} 项
rule_minProperties: 至少 {value} 个字段
rule_maxProperties: 最多 {value} 个字段
rule_default: 默认值：{value}
rule_examples: 示例：{value}
rule_uniqueItems: 各项不能重复
rule_deprecated: 已弃用
rule_items: 每一项：{value}
rule_additionalProperties: 其他字段：{value}
rule_required: 须提供 {value}
rule_anyOf: 满足任意一种：{value}
rule_oneOf: 恰好满足一种：{value}
rule_other: 其余约束见 JSON Schema
entrypoint_python_script: （Python 脚本）
entrypoint_r_script: （R 脚本）
entrypoint_cli: （Python 命令行模块）
entrypoint_template: （模板）
entrypoint_reference: （参考文档）
need_directory: 目录
need_file: 文件
need_value: 值
root_workspace: 工作区
root_auth: 认证信息
root_config: 配置
root_model: 模型
root_input: 输入
root_output: 输出

# Methods and datasets
method_index: 方法索引说明
method_index_note: 以下声明适用于本目录的全部方法。
method_scope: 问题与假设
diagram: 实现路径
reviews: 审核记录
reviews_note: 每条记录都是审核人对当前内容签名给出的意见，不构成担保。展示哪些记录由发布者决定。
reviews_rejection: 有审核人否决了此版本。
reviews_of_others: 当前内容没有审核记录，仅以下版本当时的内容有：{versions}。
review_approved: 通过
review_rejected: 否决
review_name_claimed: （名称由发布者提供）
review_unnamed: 发布者未给此密钥命名。
review_file: 签名文件
reviewed_any: 任意审核项
reviewed_security: 安全
reviewed_source_checked: 来源核对
reviewed_synthetic_verified: 合成数据验证
reviewed_real_integration: 真实系统集成
reviewed_scientific_review: 科学评审

evidence: 证据
evidence_note: 以下均为作者的声明，本目录未作核实。
claimed: 声明的级别
level_declared: 仅有声明
level_source_checked: 已核对来源
level_synthetic_verified: 已用合成数据测试
level_real_integration: 已在真实环境中运行
level_scientific_review: 已通过科学评审
dataset_facts: 数据概况
dataset_note: 以下为声明内容，未核实能否获取及覆盖范围。
fallback_note: 这是一条备用记录：没有技能声明该数据集，因此它不出现在列表和搜索结果中。

# Labels of fields. A field without one is shown by its own name.
field_compatibility: 运行要求
field_license: 许可证
field_author: 作者
field_fingerprint: 指纹
field_aliases: 曾用名
field_record: 记录
field_source: 来源
field_bundle: 技能包
field_upstream: 导入自
upstream_private: 未公开地址的来源
upstream_modified: 此副本在导入后经过修改。
upstream_unmodified: 此副本自导入以来未经修改。
field_commit: 提交
field_migration: 迁移说明
field_effect: 效果
field_reads: 读取
field_writes: 写入
field_network: 访问网络
field_authentication: 认证
field_required_context: 所需上下文
field_recovery: 恢复
field_scope: 范围
field_retention: 保留期限
field_procedure: 步骤
field_python: Python
field_python_packages: Python 包
field_r_packages: R 包
field_executables: 外部程序
field_configuration: 配置项
field_resources: 资源文件
field_manual_checks: 需人工确认
field_entrypoint: 入口
field_default_arguments: 默认参数
field_adapter: 适配器
field_registration_status: 注册状态
field_owner_role: 负责角色
field_documentation: 文档
field_contract_revision: 契约修订号
field_research_question: 研究问题
field_disciplinary_basis: 学科依据
field_assumptions: 前提假设
field_applicability: 适用范围
field_implementation: 实现方式
field_evidence_claim: 作者说明
field_domain: 领域
field_function_family: 函数族
field_isbn: ISBN
field_layer: 层级
field_access_mode: 获取方式
field_geography: 地理范围
field_spatial_coverage: 空间范围
field_temporal_coverage: 时间范围
field_spatial_resolution: 空间分辨率
field_temporal_resolution: 时间分辨率
field_formats: 格式
field_variables: 变量
field_cache_root: 缓存目录
field_access: 获取
field_access_method: 获取途径
field_coverage: 覆盖范围
field_default_cache_root: 默认缓存目录
field_local_cache_policy: 本地缓存策略
field_license_or_terms: 许可或使用条款
field_acquisition_skill: 获取技能
field_quality_notes: 质量说明
field_discovery_note: 检索说明
field_example_queries: 查询示例
field_related_datasets: 相关数据集
field_sources: 来源
field_source_url: 来源网址
field_pinned_revision: 固定版本
field_name: 名称
field_title: 标题
field_description: 说明
field_unit: 单位
field_url: 网址
field_notes: 备注
field_purpose: 用途
field_reviewed_on: 审查日期
field_execution_scope: 执行范围
field_execution_performed_this_review: 本次审查是否实际运行
field_stages: 阶段
field_primary_stage: 主要阶段
field_applies_to: 适用阶段
field_source_projects: 来源项目
field_route: 实现途径
field_runner_registered: 已注册运行器
field_validation_scope: 验证范围

# The guide
guide: 指南
guide_title: 使用指南
guide_lede: 谁为它签名，如何从这里安装，以及程序如何读取它。
trust: 信任
trust_note: 本站所有文件都由以下 ID 对应的密钥签名。签名只说明技能由谁发布，并不代表它是安全的。
verify_note: 用该签名者校验本站的全部文件：
skillchop_explained: skillchop 是生成本站的程序。用它安装时，会校验签名和每个文件，并列出技能的能力。
skillchop_ask: 它不在 PyPI 上：请向本目录的发布者索取，或在技能页面上改用其他安装方式。
skillchop_get: 它需要 Python 3.11 或更高版本。发布者提供了以下来源，任选一条命令即可安装：
login: 登录
login_explained: 如果本站需要登录，请用 skillchop 安装，其他方式不会发送登录凭据。使用用户名和密码时，把下面一行写入 ~/.netrc：
login_token: 使用令牌时，把它存入环境变量 CATALOG_TOKEN，再添加一次本目录。如需其他请求头，请改用 --header-env HEADER=VARIABLE。
manage_note: 管理用它安装的技能：
variables_first: 请先执行技能或插件页面上“{tab}”一栏中的四行命令。
hosts: 宿主
host_switches: 宿主自带的开关
host_switches_note: 以下宿主也可以直接关闭技能 NAME，不用移动目录。
hosts_note: 技能安装在 $dir/skills/NAME。
host_tried: 已在 Linux 上确认 {version} 版能列出技能
host_documented: 依据其文档，未实测
for_agents: 供程序读取
for_agents_note: 网页、JSON 索引、命令行和 MCP 服务器展示的是同一份记录。
