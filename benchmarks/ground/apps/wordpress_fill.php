<?php
// Installs WordPress, and publishes the posts that standard input lists in JSON.

[, $site, $origin, $user, $email, $password] = $argv;
define('WP_INSTALLING', true);
define('WP_SITEURL', $origin);
$_SERVER['HTTP_HOST'] = parse_url($origin, PHP_URL_HOST);

function wp_new_blog_notification() {}  // The installer would send mail.

require "$site/wp-load.php";
require ABSPATH . 'wp-admin/includes/upgrade.php';

$admin = wp_install('Handbook', $user, $email, true, '', $password)['user_id'];
wp_set_current_user($admin);

// The installer chooses these permalinks wherever the web server is running and can rewrite URLs.
$wp_rewrite->set_permalink_structure('/%year%/%monthnum%/%day%/%postname%/');
delete_option('rewrite_rules');

foreach (json_decode(stream_get_contents(STDIN), true) as $post) {
    $category = wp_create_category($post['category']);
    $id = wp_insert_post($post + ['post_status' => 'publish', 'post_category' => [$category]]);
    if ($post['comment']) {
        wp_insert_comment([
            'comment_post_ID' => $id,
            'comment_author' => 'A reader',
            'comment_content' => $post['comment'],
        ]);
    }
}
